import { projectInfo } from "@/lib/config/project";
import { inbox, pipeline } from "@/lib/controllers/branches/overview";
import { searchBranches } from "@/lib/controllers/branches/search";
import { everyRight } from "@/lib/model/access";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { list } from "@/lib/queries/list";
import { describeConfiguration } from "@/lib/service/doctor/configuration";
import { runChecks } from "@/lib/service/doctor/doctor";
import type { Methods } from "./methods";

/** Each branch's managed environment. Where a branch has several, the one deployed last. */
async function environmentsByBranch(context: Context, project: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const { items } = await list(context, { project, sort: "deployed", limit: Infinity });
  for (const { branch, name, managed } of items)
    if (managed && branch !== null && !names.has(branch)) names.set(branch, name);
  return names;
}

export const projectMethods = {
  overview: async ({ actor, cluster, index, projects }) => ({
    actor: actor.name,
    rights: actor.rights ?? everyRight(actor),
    cluster: cluster.context,
    simulated: false,
    connection: index?.connection ?? { connected: true },
    projects: projects
      .all()
      .filter(({ name }) => actorMay(actor, "read", { project: name }))
      .map(projectInfo),
    hasConfigFile: projects.file !== undefined,
    ...(projects.error && { editRefused: true }),
  }),
  async branches(context, name, search) {
    const project = context.projects.require(name);
    const [found, environments] = await Promise.all([
      searchBranches(context, project, search),
      environmentsByBranch(context, name),
    ]);
    return { items: found.map((branch) => ({ ...branch, environment: environments.get(branch.name) })) };
  },
  pipeline,
  inbox,
  configuration: async ({ projects }) => describeConfiguration(projects),
  checks: ({ projects, clock, cluster, store }) =>
    runChecks({ projects, clock, open: () => ({ cluster, namespace: store.namespace }) }),
} satisfies Partial<Methods>;
