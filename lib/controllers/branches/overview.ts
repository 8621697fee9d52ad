import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import { Pending, type Inbox, type InboxItem, type PendingDeploy, type Pipeline } from "@/lib/model/forge";
import { environmentName } from "@/lib/sources/names";
import { openRequestOf, type BranchNote } from "@/lib/store/branch-note";
import { isLive } from "@/lib/store/record";
import { forgeOf } from "./project-forge";

const MOST_SHOWN = 200;
const LONGEST_RECONCILE_MS = 30 * 60_000;

function shown(item: InboxItem, now: number): InboxItem {
  if (item.outcome !== "received" || now - Date.parse(item.time) < LONGEST_RECONCILE_MS) return item;
  return { ...item, outcome: "failed", detail: "The server stopped before it was done. The timer has taken over." };
}

/** A note lags a moment behind a person who deploys or tears down. */
function pendingOf({ index }: Context, note: BranchNote): PendingDeploy[] {
  const { project, branch } = note;
  return Object.entries(note.pending).flatMap(([environment, pending]) => {
    const head = index?.view(environment)?.head;
    const live = head && isLive(head) ? head : undefined;
    if (index && (live ? pending.launch || live.commit === pending.commit : !pending.launch)) return [];
    return {
      ...Pending.parse(pending),
      project,
      branch,
      environment,
      launch: pending.launch,
      request: openRequestOf(note),
    };
  });
}

export async function inbox(context: Context): Promise<Inbox> {
  const seen = context.projects.all().filter(({ name }) => actorMay(context.actor, "read", { project: name }));
  const forges = seen.flatMap((project) => forgeOf(project, context.clock)?.info() ?? []);
  const isFollowed = ({ project }: { project: string }): boolean => forges.some((forge) => forge.project === project);
  const [items, notes] = await Promise.all([context.store.inboxes.list(), context.store.branchNotes.list()]);
  return {
    items: items
      .flat()
      .filter(isFollowed)
      .sort((a, b) => b.time.localeCompare(a.time))
      .slice(0, MOST_SHOWN)
      .map((item) => shown(item, context.clock.now())),
    pending: notes.filter(isFollowed).flatMap((note) => pendingOf(context, note)),
    forges,
  };
}

export async function pipeline(
  context: Context,
  name: string,
  { branch, commit }: { branch: string; commit: string },
): Promise<Pipeline> {
  const project = context.projects.require(name);
  const forge = forgeOf(project, context.clock);
  const asked = await forge?.pipeline({ branch, commit, request: forge.openOn(branch)[0] }, { fresh: true });
  if (asked) return asked;
  const noted = forge && (await context.store.branchNotes.read(environmentName(project, branch)))?.pipeline;
  return noted?.commit === commit ? { state: noted.state, url: noted.url } : { state: "none", url: null };
}
