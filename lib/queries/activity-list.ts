import { z } from "zod";
import { clusterField, inEachCluster, outageOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import type { ActivityEntry, ActivityFilter, ActivityList, ActivityQuery } from "@/lib/model/activity";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { Duration, parseDuration } from "@/lib/model/duration";
import { OffshootError } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import { ownNameOf } from "@/lib/sources/names";
import { ActivityLog } from "@/lib/store/activity";
import { latestEntries, positionOf } from "@/lib/store/activity-entry";

const PAGE = 100;
const OTHER_CLUSTER_MS = 1000;
const exact = ["environment", "project", "actor", "action", "outcome"] as const;

/** A date as `until` takes in the whole of that day. */
function timeOf(text: string, now: number, endOfDay: boolean): number {
  if (Duration.safeParse(text).success) return now - parseDuration(text);
  if (z.iso.date().safeParse(text).success) return Date.parse(text) + (endOfDay ? 864e5 - 1 : 0);
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return Date.parse(text);
  throw new OffshootError({
    class: "invalid",
    code: "bad-time",
    message: `${JSON.stringify(text)} is not a time.`,
    fix: "Write a duration before now such as 7d, a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z.",
  });
}

function matcher(filter: ActivityFilter, now: number): (entry: ActivityEntry) => boolean {
  const since = filter.since ? timeOf(filter.since, now, false) : -Infinity;
  const until = filter.until ? timeOf(filter.until, now, true) : Infinity;
  const words = (filter.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (entry) => {
    if (exact.some((key) => filter[key] && filter[key] !== entry[key])) return false;
    if (filter.cluster && (entry.environment === null || (entry.cluster ?? DEFAULT_CLUSTER) !== filter.cluster))
      return false;
    if (Date.parse(entry.time) < since || Date.parse(entry.time) > until) return false;
    const text = [...exact.map((key) => entry[key]), entry.branch, entry.commit, entry.reason, entry.detail];
    const haystack = words.length > 0 ? text.join("\n").toLowerCase() : "";
    return words.every((word) => haystack.includes(word));
  };
}

/** A command line that works straight on another cluster leaves its entries there. One that does not answer is left out. */
async function allEntries(context: Context): Promise<ActivityEntry[]> {
  const others = inEachCluster(context).filter((member) => member !== context && !outageOf(member));
  const reading = others.map(async (member) => {
    const log = new ActivityLog(member.cluster, member.store.namespace);
    const entries = (await within(OTHER_CLUSTER_MS, log.read(member.cluster)).catch(() => undefined)) ?? [];
    return entries.map((entry) => (entry.environment === null ? entry : { ...entry, ...clusterField(member) }));
  });
  const [own, ...theirs] = await Promise.all([context.store.activity.read(context.cluster), ...reading]);
  return others.length > 0 ? latestEntries([...theirs.flat(), ...own]) : own;
}

export async function listActivity(context: Context, query: ActivityQuery): Promise<ActivityList> {
  const { clock, actor } = context;
  const { cursor, limit = PAGE } = query;
  const matches = matcher(query, clock.now());
  const entries = (await allEntries(context)).filter((entry) => actorMay(actor, "read", entry));
  const matching = entries.filter(matches);
  const rest = cursor ? matching.filter((entry) => positionOf(entry) < cursor) : matching;
  const last = rest.length > limit ? rest[limit - 1] : undefined;
  const used = (key: "actor" | "action" | "project"): string[] =>
    [...new Set(entries.flatMap((entry) => entry[key] ?? []))].sort();
  return {
    items: rest
      .slice(0, limit)
      .map((entry) => ({ ...entry, ...ownNameOf({ ...entry, name: entry.environment ?? "" }) })),
    total: matching.length,
    next: last ? positionOf(last) : null,
    actors: used("actor"),
    actions: used("action"),
    projects: used("project"),
  };
}
