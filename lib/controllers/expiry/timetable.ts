import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import { sleepPass, type Switched } from "@/lib/controllers/sleep/pass";
import { problemsOf, toOffshootError } from "@/lib/model/error";
import type { PassItem } from "@/lib/model/expiry";

function itemOf({ command: { type: action, name, request }, error }: Switched, dryRun: boolean): PassItem {
  if (error)
    return { name, action, outcome: "failed", detail: toOffshootError(error).message, problems: problemsOf(error) };
  return { name, action, outcome: dryRun ? "planned" : "done", detail: request?.reason ?? "", problems: [] };
}

/** The projects' sleep rules, for a cron job that stands in for a server. */
export async function followSleepRules(context: Context, dryRun: boolean): Promise<PassItem[]> {
  if (!context.projects.all().some(({ sleep }) => sleep)) return [];
  const { index, close } = await borrowIndex(context, {});
  try {
    return (await sleepPass(context, index, dryRun)).map((switched) => itemOf(switched, dryRun));
  } finally {
    close();
  }
}
