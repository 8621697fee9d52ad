import { ActivityEntry } from "@/lib/model/activity";
import type { Operation } from "@/lib/model/operation";
import type { RecordHead } from "./record";

/** The keys and values of a ConfigMap. A value never changes: a new outcome of an entry gets a key of its own. */
export type Lines = Record<string, string>;

const LONGEST_TEXT = 300;

function clipped(_key: string, value: unknown): unknown {
  if (typeof value !== "string" || value.length <= LONGEST_TEXT) return value;
  return `${value.slice(0, LONGEST_TEXT - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function encodeEntry(entry: ActivityEntry): [key: string, line: string] {
  return [`${entry.id.replace(/[^\w.-]/g, "_").slice(-200)}.${entry.outcome}`, JSON.stringify(entry, clipped)];
}

/** A damaged line is skipped, and the other lines are still read. */
export function decodeEntries(lines: Lines): ActivityEntry[] {
  return Object.values(lines).flatMap((line) => {
    try {
      return ActivityEntry.parse(JSON.parse(line));
    } catch {
      return [];
    }
  });
}

/** A teardown that ran out of time has failed, and may still end with everything gone. */
function finality({ outcome }: ActivityEntry): number {
  return outcome === "running" ? 0 : outcome === "applied" ? 1 : outcome === "deleted" ? 3 : 2;
}

/** Each entry once, with its last outcome, the newest first. */
export function latestEntries(versions: ActivityEntry[]): ActivityEntry[] {
  const latest = new Map<string, ActivityEntry>();
  for (const version of versions) {
    const known = latest.get(version.id);
    if (!known || finality(version) >= finality(known)) latest.set(version.id, version);
  }
  return [...latest.values()].sort((a, b) => (positionOf(a) < positionOf(b) ? 1 : -1));
}

/** Sorts as text, and is a page's cursor. */
export function positionOf({ time, id }: ActivityEntry): string {
  return `${time}_${id}`;
}

function entryOf(record: RecordHead, operation: Operation, before: RecordHead | undefined): ActivityEntry {
  const { id, startedAt: time, endedAt, actor, type: action, reason, outcome, revision } = operation;
  const { name: environment, project, branch } = record;
  // The write in which a newer operation closes this one also stores the newer one's commit.
  const commit = [record, before].find((head) => head?.operations[0]?.id === id)?.commit ?? undefined;
  const detail = operation.problems[0]?.message ?? (revision ? `Revision ${revision}` : undefined);
  return { id, time, endedAt, actor, action, environment, project, branch, commit, reason, outcome, detail };
}

/** The operations that one write of a record started or ended. */
export function entriesBetween(before: RecordHead | undefined, after: RecordHead): ActivityEntry[] {
  const outcomes = new Map(before?.operations.map(({ id, outcome }) => [id, outcome]));
  return after.operations
    .filter(({ id, outcome }) => outcomes.get(id) !== outcome)
    .map((operation) => entryOf(after, operation, before));
}
