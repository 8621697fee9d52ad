import type { UnmanagedEnvironment } from "@/lib/unmanaged/status";
import type { UnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { clusterNameOf, lastKnownRows } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import type { LiveIndex } from "@/lib/live/live-index";
import { NO_RESOURCES } from "@/lib/model/amounts";
import { QueueItem } from "@/lib/model/cleanup";
import { parseDuration } from "@/lib/model/duration";
import type { Environment } from "@/lib/model/environment";
import { forkNumber } from "@/lib/model/forge";
import { describeHold } from "@/lib/model/held";
import { originOf } from "@/lib/model/names";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { stoppedTeardown } from "@/lib/store/record";
import { reasonsOf, type StaleCandidate } from "./reasons";

const ROWS_AT_ONCE = 500;

/** When each failed environment was last seen well. Nothing stores that, so without it the last deploy counts. */
const lastWell = new WeakMap<object, number>();

/** Each row's item as it was last made. A row is replaced when its environment changes, and its item then goes with it. */
const lastItems = new WeakMap<Environment, { item: QueueItem; madeAt: number }>();

function managedCandidate(
  index: LiveIndex,
  survey: UnmanagedIndex,
  row: Environment,
  now: number,
): StaleCandidate | undefined {
  const view = index.view(row.name);
  // Nothing can be said of a record that cannot be read, and nothing may be done to it.
  if (!view) return undefined;
  if (row.status === "ready") lastWell.set(view, now);
  const { project, branch } = row;
  const deployedAt = Date.parse(row.deployedAt);
  const { operations, renewedAt } = view.head;
  const stopped = stoppedTeardown(view.head)?.message;
  // No rule asks since when an environment has been well.
  const started =
    row.status === "ready" && !stopped ? deployedAt : Date.parse(operations[0]?.startedAt ?? row.deployedAt);
  const statusSince = row.status === "failed" ? Math.max(started, lastWell.get(view) ?? 0) : started;
  const candidate: StaleCandidate = {
    row,
    origin: "managed",
    statusSince,
    deployedAt: renewedAt ? Date.parse(renewedAt) : deployedAt,
    stopped,
  };
  if (!project || !branch) return candidate;
  // A fork's request and a commit stand where a branch does, and no remote lists them.
  const isListed = !forkNumber(branch) && !/^[0-9a-f]{7,40}$/i.test(branch);
  candidate.branchDeleted = isListed && survey.remotes.lacks(project, branch, deployedAt);
  candidate.ended = survey.remotes.endedRequest(project, branch);
  return candidate;
}

function unmanagedCandidate(survey: UnmanagedIndex, other: UnmanagedEnvironment): StaleCandidate {
  const { project, branch, name } = other.state;
  const ended = project && branch ? survey.remotes.endedRequest(project, branch) : undefined;
  return { ...other, row: other.state, origin: originOf(name), deployedAt: Date.parse(other.state.deployedAt), ended };
}

function cautionOf(row: Environment, now: number): string | undefined {
  const held = describeHold(row, now);
  if (held) return `It is ${held}.`;
  if (row.status === "deleting") return "It is being torn down already.";
  return row.broad ? "Its `discover` rule has no `match`, so it could be something shared." : undefined;
}

/** Every environment and leftover as the queue shows it. All of it comes from memory. An unchanged environment's item may be `maxAgeMs` old. */
export async function queueItems(
  { clock, projects }: Context,
  index: LiveIndex,
  survey: UnmanagedIndex,
  maxAgeMs: number,
): Promise<QueueItem[]> {
  const now = clock.now();
  const { notDeployedFor, failedFor } = projects.stale;
  const thresholds = { now, notDeployedMs: parseDuration(notDeployedFor), failedMs: parseDuration(failedFor) };
  const itemOf = (candidate: StaleCandidate): QueueItem => {
    const { name, namespace, project, branch, ownName, status, labels, owner, deployedAt } = candidate.row;
    const other = candidate.origin === "managed" ? undefined : survey.get(name);
    const reasons = reasonsOf(candidate, thresholds);
    return {
      name,
      namespace,
      project,
      branch,
      ownName,
      status,
      labels,
      owner,
      deployedAt,
      openedAt: candidate.row.openedAt,
      origin: candidate.origin,
      reasons,
      unmatched: candidate.unmatched || undefined,
      staleSince: reasons.reduce<string | null>((first, { since }) => (first && first < since ? first : since), null),
      requested: (other ?? index.view(name))?.requested ?? NO_RESOURCES,
      monthlyCost: candidate.row.monthlyCost,
      caution: cautionOf(candidate.row, now),
    };
  };
  const items: QueueItem[] = [];
  for (const [position, row] of index.list({ limit: Infinity }).items.entries()) {
    if (position % ROWS_AT_ONCE === 0) await yieldIfBusy();
    let last = lastItems.get(row);
    if (!last || Math.abs(now - last.madeAt) >= maxAgeMs) {
      const candidate = row.managed && managedCandidate(index, survey, row, now);
      if (!candidate) continue;
      lastItems.set(row, (last = { item: itemOf(candidate), madeAt: now }));
    }
    items.push(last.item);
  }
  return items.concat(survey.all().map((other) => itemOf(unmanagedCandidate(survey, other))));
}

/** The environments of a cluster that cannot be read, with no reason to go. */
export async function lastKnownItems(member: Context): Promise<QueueItem[]> {
  const cluster = clusterNameOf(member);
  return ((await lastKnownRows(member)) ?? []).map((row) => ({
    ...QueueItem.parse({ ...row, origin: originOf(row.name), reasons: [], staleSince: null, requested: NO_RESOURCES }),
    requested: row.requested ?? member.index?.view(row.name)?.requested ?? NO_RESOURCES,
    cluster,
    lastKnown: true,
    caution: `Its cluster, ${cluster}, is unavailable.`,
  }));
}

export function longestStaleFirst(items: QueueItem[]): QueueItem[] {
  const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
  return items.toSorted(
    (a, b) =>
      Number(a.staleSince === null) - Number(b.staleSince === null) ||
      compare(a.staleSince ?? a.deployedAt, b.staleSince ?? b.deployedAt) ||
      compare(a.name, b.name),
  );
}
