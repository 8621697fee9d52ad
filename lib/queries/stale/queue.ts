import { unmanagedIndexOf, withUnmanagedIndex, type UnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { DEFAULT_CLUSTER, qualifiedName, uniqueName, withAmbiguity } from "@/lib/model/cluster-names";
import { acrossClusters, clusterField, clusterNameOf, clusterOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import { visibilityFilter } from "@/lib/operations/permit";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import type { LiveIndex } from "@/lib/live/live-index";
import { sumResources } from "@/lib/model/amounts";
import type { Queue, QueueItem, QueueQuery, Total } from "@/lib/model/cleanup";
import { ages, MANY_ENVIRONMENTS } from "@/lib/model/cleanup-terms";
import { parseDuration } from "@/lib/model/duration";
import { matchesQuery } from "@/lib/model/list-filter";
import { sumMoney } from "@/lib/model/money";
import type { Problem } from "@/lib/model/problem";
import { delay, within } from "@/lib/model/waiting";
import { inParallel } from "@/lib/stack/concurrency";
import { lastKnownItems, longestStaleFirst, queueItems } from "./items";

const DEFAULT_LIMIT = 100;
/** How old branches and leftovers may be: for the queue, and for the count that is on every page. */
const FRESH_MS = { queue: 3000, count: 300_000 };
/** How long a server waits for newer ones before it answers from memory. */
const waitMs = (ageMs: number): number => (ageMs > 30_000 ? 10_000 : 1500);
/** With many environments, a search for leftovers waits this long for the page that asked to have loaded. */
const PAGE_LOAD_MS = 2000;
/** A slow cluster must not hold up the queue of the others. */
const OTHER_CLUSTER_MS = 1000;
const SETTLE_MS = 10_000;

function totalOf(items: QueueItem[]): Total {
  const monthlyCost = sumMoney(items.map((item) => item.monthlyCost));
  const without = monthlyCost ? items.filter((item) => !item.monthlyCost && !item.lastKnown) : [];
  const unpriced = [...new Set(without.flatMap(({ cluster }) => cluster ?? []))].sort();
  const requested = sumResources(items.map((item) => item.requested));
  return { environments: items.length, ...requested, monthlyCost, ...(unpriced.length > 0 && { unpriced }) };
}

function usageOf(items: QueueItem[], now: number): Queue["usage"] {
  const projects = new Map<string | null, QueueItem[][]>();
  // Times in UTC sort as text.
  const bounds = ages.map(({ days }) => (days === Infinity ? "" : new Date(now - days * 864e5).toISOString()));
  for (const item of items) {
    const byAge = projects.get(item.project) ?? ages.map(() => []);
    byAge[bounds.findIndex((bound) => item.deployedAt > bound)]?.push(item);
    projects.set(item.project, byAge);
  }
  return [...projects].map(([project, byAge]) => ({ project, byAge: byAge.map(totalOf) }));
}

function filterOf(query: QueueQuery, now: number): (item: QueueItem) => boolean {
  const { selector, q, project, owner, cluster, origin, reason, olderThan } = query;
  const matches = matchesQuery({ selector, q, project, owner, cluster });
  const latest = olderThan === undefined ? Infinity : now - parseDuration(olderThan);
  return (item) =>
    (!origin || item.origin === origin) &&
    (!reason ||
      item.reasons.some(({ code }) => code === reason) ||
      (reason === "no-branch" && item.unmatched === true)) &&
    (latest === Infinity || Date.parse(item.deployedAt) <= latest) &&
    matches(item);
}

/** A command line has no controller to finish its teardowns, and its new index has yet to compute the states. */
async function catchUp(context: Context, index: LiveIndex): Promise<void> {
  const deleting = (): string[] => index.heads().flatMap(({ name, intent }) => (intent === "deleting" ? name : []));
  const versions = await inParallel(deleting(), async (name) => {
    await settleTeardown(context, name).catch(() => false);
    return { name, record: await context.store.read(name) };
  });
  const isCurrent = ({ name, record }: (typeof versions)[number]): boolean => {
    const head = index.view(name)?.head;
    return head?.intent === record?.intent && head?.failure.length === record?.failure.length;
  };
  const settled = (): boolean => versions.every(isCurrent) && index.heads().every(({ name }) => index.isSettled(name));
  await index.until(settled, context.signal, SETTLE_MS);
}

interface Surveyed {
  all: QueueItem[];
  warnings: Problem[];
  provisional: boolean;
}

type Purpose = "queue" | "quick" | "count" | "warm-up";

/** Brings branches and leftovers up to date, as far as the purpose can wait for that. Says whether it put that off. */
async function refresh(context: Context, survey: UnmanagedIndex, purpose: Purpose): Promise<boolean> {
  if (purpose === "warm-up") return true;
  const standing = unmanagedIndexOf(context) !== undefined;
  if (standing && purpose !== "queue" && (context.index?.size ?? 0) >= MANY_ENVIRONMENTS) {
    void delay(PAGE_LOAD_MS, undefined).then(() => survey.refresh(FRESH_MS.count));
    return true;
  }
  const refreshed = survey.refresh(purpose === "count" ? FRESH_MS.count : FRESH_MS.queue);
  const longestMs = purpose === "count" ? 0 : clusterNameOf(context) === DEFAULT_CLUSTER ? Infinity : OTHER_CLUSTER_MS;
  await (standing ? within(Math.min(waitMs(survey.ageMs), longestMs), refreshed) : refreshed);
  return false;
}

async function readCluster(context: Context, purpose: Purpose): Promise<Surveyed> {
  const { index, close } = await borrowIndex(context, {});
  try {
    if (!context.index) await catchUp(context, index);
    return await withUnmanagedIndex({ ...context, index }, async (survey) => {
      const provisional = await refresh(context, survey, purpose);
      const cluster = clusterField(context);
      // The browser asks again as soon as it has a provisional queue.
      const maxAgeMs = provisional && purpose === "quick" ? FRESH_MS.count : 0;
      const all = (await queueItems(context, index, survey, maxAgeMs)).map((item) => Object.assign(item, cluster));
      return { all, warnings: survey.warnings, provisional };
    });
  } finally {
    close();
  }
}

/** Nothing is stale in a cluster that cannot be read. */
async function read(context: Context, purpose: Purpose): Promise<Surveyed> {
  const { answers, missing, warnings } = await acrossClusters(context, (member) => readCluster(member, purpose));
  const lastKnown = await Promise.all(missing.map(lastKnownItems));
  const items = [...answers.map(({ all }) => all), ...lastKnown].flat();
  const all = clusterOf(context) ? withAmbiguity(items) : items;
  const provisional = answers.some((each) => each.provisional);
  const sees = visibilityFilter(context.actor);
  // A survey's warning may be about any project.
  if (sees) return { all: all.filter(sees), warnings, provisional };
  const surveyed = new Map(answers.flatMap((each) => each.warnings).map((warning) => [warning.message, warning]));
  return { all, warnings: [...warnings, ...surveyed.values()], provisional };
}

async function makeQueue(context: Context, query: QueueQuery, purpose: Purpose): Promise<Queue> {
  const passes = filterOf(query, context.clock.now());
  const { all, warnings, provisional } = await read(context, purpose);
  const filtered = all.filter(passes);
  const stale = filtered.filter(({ reasons }) => reasons.length > 0);
  const shown = longestStaleFirst(query.show === "all" ? filtered : stale);
  return {
    items: shown.slice(0, query.limit ?? DEFAULT_LIMIT),
    total: shown.length,
    selectable: shown.filter(({ caution }) => !caution).map(uniqueName),
    totals: { stale: totalOf(stale), all: totalOf(filtered) },
    unmatched: filtered.filter(({ unmatched, reasons }) => unmatched && reasons.length === 0).length,
    usage: usageOf(filtered, context.clock.now()),
    warnings,
    ...(provisional && { provisional }),
  };
}

/** What is stale and why, with what it requests. */
export function queue(context: Context, query: QueueQuery): Promise<Queue> {
  return makeQueue(context, query, query.quick ? "quick" : "queue");
}

/** A `quick` queue starts from the items of the last one, so a server with many environments makes one as it starts. */
export async function warmUpQueue(context: Context): Promise<void> {
  if ((context.index?.size ?? 0) >= MANY_ENVIRONMENTS) await makeQueue(context, {}, "warm-up");
}

/** What the queue says against each stale environment, by qualified name, such as "Branch deleted, Failed for 3 days". */
export async function staleReasons(context: Context): Promise<Map<string, string>> {
  const stale = (await read(context, "count")).all.filter(({ reasons }) => reasons.length > 0);
  return new Map(stale.map((item) => [qualifiedName(item), item.reasons.map(({ label }) => label).join(", ")]));
}

export async function staleCount(context: Context): Promise<{ count: number }> {
  const { all } = await read(context, "count");
  return { count: all.filter(({ reasons }) => reasons.length > 0).length };
}
