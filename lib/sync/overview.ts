import type { Context } from "@/lib/environments/context";
import type { Inbox, Pipeline } from "@/lib/model/forge";

export async function inbox(_context: Context): Promise<Inbox> {
  return { items: [], pending: [], forges: [] };
}

export async function pipeline(context: Context, project: string, _of: { branch: string }): Promise<Pipeline> {
  context.projects.require(project);
  return { state: "none", url: null };
}
