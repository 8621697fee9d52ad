import { componentsOf, repositoriesOf } from "@/lib/config/components";
import { projectInfo } from "@/lib/config/project";
import { inbox, pipeline } from "@/lib/controllers/branches/overview";
import { forgeOf } from "@/lib/controllers/branches/project-forge";
import { searchBranches } from "@/lib/controllers/branches/search";
import { searchRepositories } from "@/lib/controllers/branches/search-repositories";
import { everyRight } from "@/lib/model/access";
import { SOURCE } from "@/lib/model/component-commits";
import { refuse } from "@/lib/model/error";
import type { BranchList } from "@/lib/model/project";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { clusterOf } from "@/lib/operations/clusters";
import { list } from "@/lib/queries/list";
import { listWithUnmanaged } from "@/lib/queries/unmanaged";
import { describeConfiguration } from "@/lib/service/doctor/configuration";
import { checkInstallation } from "@/lib/service/doctor/doctor";
import { controlLosses } from "@/lib/controllers/control-namespace";
import type { Methods } from "./methods";

/** Each branch's managed environment. Where a branch has several, the one deployed last. */
async function environmentsByBranch(context: Context, project: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const { items } = await (clusterOf(context) ? listWithUnmanaged : list)(context, {
    project,
    sort: "deployed",
    limit: Infinity,
  });
  for (const { branch, name, managed } of items)
    if (managed && branch !== null && !names.has(branch)) names.set(branch, name);
  return names;
}

export const projectMethods = {
  async overview(context) {
    const { actor, cluster, index, projects, fleet } = context;
    return {
      actor: actor.name,
      rights: actor.rights ?? everyRight(actor),
      cluster: cluster.context,
      simulated: false,
      connection: index?.connection ?? { connected: true },
      ...(fleet?.list?.clusters() && { clusters: fleet.list.clusters() }),
      projects: projects
        .all()
        .filter(({ name }) => actorMay(actor, "read", { project: name }))
        .map(projectInfo),
      hasConfigFile: projects.file !== undefined,
      ...(projects.error && { editRefused: true }),
      ...controlLosses(context),
    };
  },
  async branches(context, name, search) {
    const project = context.projects.require(name);
    const find = async (): Promise<BranchList> =>
      repositoriesOf(project).some((repository) => repository.name !== SOURCE)
        ? searchRepositories(context, project, search)
        : { items: await searchBranches(context, { of: project, forge: forgeOf(project, context.clock) }, search) };
    const [found, environments] = await Promise.all([find(), environmentsByBranch(context, name)]);
    const items = found.items.map((branch) => ({ ...branch, environment: environments.get(branch.name) }));
    return { ...found, items };
  },
  async componentBranches({ projects }, name, component, search) {
    const found = componentsOf(projects.require(name)).find((each) => each.name === component);
    if (!found) {
      const message = `${name} has no component named ${JSON.stringify(component)}.`;
      refuse("not-found", "unknown-component", message, "The overview lists each project's components.");
    }
    return { items: await projects.branches(found.repository, search) };
  },
  pipeline,
  inbox,
  configuration: async ({ projects }) => describeConfiguration(projects),
  checks: (context, { cluster }) => checkInstallation(context, cluster),
} satisfies Partial<Methods>;
