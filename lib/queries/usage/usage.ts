import pLimit from "p-limit";
import type { KubeObject } from "@/lib/kube/object";
import { usageCacheOf } from "@/lib/live/usage-cache";
import { Duration, parseDuration } from "@/lib/model/duration";
import { invalid } from "@/lib/model/error";
import type { UsageQuery, UsageReport } from "@/lib/model/usage";
import { within } from "@/lib/model/waiting";
import {
  acrossClusters,
  clusterNameOf,
  clusterOf,
  inCluster,
  inEachCluster,
  isOneOfSeveral,
} from "@/lib/operations/clusters";
import { pricesOf, type Context } from "@/lib/operations/context";
import { visibilityFilter } from "@/lib/operations/permit";
import { oldestUsageDate, utcDate } from "@/lib/store/usage";
import { usageReport, type UsageSource } from "./report";

type Totals = Pick<UsageSource, "objects" | "totals">;

/** How long a server that has just started waits for a cluster's totals. */
const LOAD_MS = 2000;
/** A long report takes memory while it is made, so many at once wait their turn. */
const inTurn = pLimit(2);

function firstDate(since: string, now: number): string {
  const date = Duration.safeParse(since).success ? utcDate(now - parseDuration(since)) : since;
  if (date > utcDate(now))
    throw invalid("bad-time", `${date} has not begun in UTC.`, "Give an earlier date, or a duration such as 30d.");
  return date < oldestUsageDate(now) ? oldestUsageDate(now) : date;
}

/** A server answers from memory, also for a cluster that is down. Undefined if it has not read that one's totals yet. */
async function cached({ index, signal }: Context): Promise<Totals | undefined> {
  const cache = usageCacheOf(index);
  if (!cache || !(await cache.isListed(signal, index?.error ? 0 : LOAD_MS))) return undefined;
  return { objects: cache.objects(), totals: index?.error ? "lastKnown" : "current" };
}

async function stored(member: Context): Promise<Totals> {
  const read = ({ store }: Context): Promise<KubeObject[]> => store.usage.objects();
  const reading = acrossClusters(member, read, clusterNameOf(member));
  const [objects] =
    (await (member.index && isOneOfSeveral(member) ? within(LOAD_MS, reading) : reading))?.answers ?? [];
  return objects ? { objects, totals: "current" } : { objects: [], totals: "missing" };
}

async function sourceOf(member: Context): Promise<UsageSource> {
  return { name: clusterOf(member), prices: pricesOf(member), ...((await cached(member)) ?? (await stored(member))) };
}

/** What the environments of the actor's projects requested, day by day. */
export async function usage(context: Context, query: UsageQuery): Promise<UsageReport> {
  const { by = "project", daily = 6, project: chosen } = query;
  const now = context.clock.now();
  const since = firstDate(query.since ?? "30d", now);
  const sees = visibilityFilter(context.actor);
  const includes = (project: string | null): boolean => (!chosen || project === chosen) && (!sees || sees({ project }));
  const members = query.cluster ? [inCluster(context, query.cluster)] : inEachCluster(context);
  const sources = await Promise.all(members.map(sourceOf));
  return inTurn(() => usageReport(sources, { by, since, now, daily, ...((chosen || sees) && { includes }) }));
}
