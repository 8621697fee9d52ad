import { runsCommit } from "@/lib/model/component-commits";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import {
  forkRepository,
  Pending,
  type Inbox,
  type InboxItem,
  type PendingDeploy,
  type Pipeline,
} from "@/lib/model/forge";
import { noteKey } from "@/lib/sources/names";
import { openRequestOf, type BranchNote } from "@/lib/store/branch-note";
import { isLive } from "@/lib/store/record";
import { installationOf } from "./environments";
import { forgeOf, forgesOf, type ProjectForge } from "./project-forge";

const MOST_SHOWN = 200;
const LONGEST_RECONCILE_MS = 30 * 60_000;

function shown(item: InboxItem, now: number): InboxItem {
  if (item.outcome !== "received" || now - Date.parse(item.time) < LONGEST_RECONCILE_MS) return item;
  return { ...item, outcome: "failed", detail: "The server stopped before it was done. The timer has taken over." };
}

/** A note lags a moment behind a person who deploys or tears down. */
function pendingOf(context: Context, note: BranchNote, notes: BranchNote[]): PendingDeploy[] {
  const { project, branch } = note;
  return Object.entries(note.pending).flatMap(([environment, pending]) => {
    const { index } = installationOf(context, environment);
    const head = index?.view(environment)?.head;
    const live = head && isLive(head) ? head : undefined;
    if (index && (live ? pending.launch || runsCommit(live, pending.commit) : !pending.launch)) return [];
    return {
      ...Pending.parse(pending),
      project,
      branch,
      environment,
      launch: pending.launch,
      request: notes.flatMap(
        (each) => (each.project === project && each.branch === branch && openRequestOf(each)) || [],
      )[0],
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
    pending: notes.filter(isFollowed).flatMap((note) => pendingOf(context, note, notes)),
    forges,
  };
}

export async function pipeline(
  context: Context,
  name: string,
  { branch, commit }: { branch: string; commit: string },
): Promise<Pipeline> {
  const project = context.projects.require(name);
  const forges = forgesOf(project, context.clock);
  const hasIt = ({ repository }: ProjectForge): boolean =>
    forkRepository(branch) === repository.name || context.projects.latestCommit(repository, branch) === commit;
  const forge = forges.find(hasIt) ?? forges[0];
  const asked = await forge?.pipeline({ branch, commit, request: forge.openOn(branch)[0] }, { fresh: true });
  if (asked) return asked;
  const noted = forge && (await context.store.branchNotes.read(noteKey(name, branch, forge.repository.name)))?.pipeline;
  return noted?.commit === commit ? { state: noted.state, url: noted.url } : { state: "none", url: null };
}
