import type { Context } from "@/lib/operations/context";
import { list } from "@/lib/queries/list";
import type { BranchList } from "@/lib/model/project";
import { searchBranches } from "@/lib/controllers/branches/search";

/** By branch. Where a branch has several, the one deployed last. Another tool's does not stand in for a launch. */
async function environmentsOf(context: Context, project: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const { items } = await list(context, { project, sort: "deployed", limit: Infinity });
  for (const { branch, name, managed } of items)
    if (managed && branch !== null && !names.has(branch)) names.set(branch, name);
  return names;
}

/** A project's branches, each with the environment that it already has. */
export async function branches(context: Context, name: string, search?: string): Promise<BranchList> {
  const project = context.projects.require(name);
  const [found, environments] = await Promise.all([
    searchBranches(context, project, search),
    environmentsOf(context, name),
  ]);
  return { items: found.map((branch) => ({ ...branch, environment: environments.get(branch.name) })) };
}
