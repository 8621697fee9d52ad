import { unmanagedIndexOf, withUnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { DEFAULT_CLUSTER, qualifiedName, uniqueName, withAmbiguity } from "@/lib/model/cluster-names";
import { acrossClusters, clusterField, clusterNameOf, clusterOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import { visibilityFilter } from "@/lib/operations/permit";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import type { LiveIndex } from "@/lib/live/live-index";
import { sumResources } from "@/lib/model/amounts";
import { ages, type Queue, type QueueItem, type QueueQuery, type Total } from "@/lib/model/cleanup";
import { parseDuration } from "@/lib/model/duration";
import { matchesQuery } from "@/lib/model/list-filter";
import { sumMoney } from "@/lib/model/money";
import type { Problem } from "@/lib/model/problem";
import { within } from "@/lib/model/waiting";
import { inParallel } from "@/lib/stack/concurrency";
import { lastKnownItems, longestStaleFirst, queueItems } from "./items";

const DEFAULT_LIMIT = 100;
/** How old branches and leftovers may be, and how long a server waits for newer ones before it answers from memory. */
const FOR_QUEUE = { freshMs: 3000, waitMs: (ageMs: number): number => (ageMs > 30_000 ? 10_000 : 1500) };
/** The count is on every page, and must not hold one up. */
const FOR_COUNT = { freshMs: 300_000, waitMs: (): number => 0 };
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
  const ageOf = ({ deployedAt }: QueueItem): number =>
    ages.findIndex(({ days }) => now - Date.parse(deployedAt) < days * 864e5);
  return [...new Set(items.map(({ project }) => project))].map((project) => {
    const own = items.filter((item) => item.project === project);
    return { project, byAge: ages.map((_, age) => totalOf(own.filter((item) => ageOf(item) === age))) };
  });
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
    Date.parse(item.deployedAt) <= latest &&
    matches({ ...item, commit: null, commitMessage: null });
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
}

async function readCluster(context: Context, { freshMs, waitMs }: typeof FOR_QUEUE): Promise<Surveyed> {
  const { index, close } = await borrowIndex(context, {});
  const longestMs = clusterNameOf(context) === DEFAULT_CLUSTER ? Infinity : OTHER_CLUSTER_MS;
  const standing = unmanagedIndexOf(context) !== undefined;
  try {
    if (!context.index) await catchUp(context, index);
    return await withUnmanagedIndex({ ...context, index }, async (survey) => {
      const refreshed = survey.refresh(freshMs);
      await (standing ? within(Math.min(waitMs(survey.ageMs), longestMs), refreshed) : refreshed);
      const all = queueItems(context, index, survey).map((item) => Object.assign(item, clusterField(context)));
      return { all, warnings: survey.warnings };
    });
  } finally {
    close();
  }
}

/** Nothing is stale in a cluster that cannot be read. */
async function read(context: Context, freshness: typeof FOR_QUEUE): Promise<Surveyed> {
  const { answers, missing, warnings } = await acrossClusters(context, (member) => readCluster(member, freshness));
  const lastKnown = await Promise.all(missing.map(lastKnownItems));
  const items = [...answers.flatMap(({ all }) => all), ...lastKnown.flat()];
  const all = clusterOf(context) ? withAmbiguity(items) : items;
  const sees = visibilityFilter(context.actor);
  // A survey's warning may be about any project.
  if (sees) return { all: all.filter(sees), warnings };
  const surveyed = new Map(answers.flatMap((each) => each.warnings).map((warning) => [warning.message, warning]));
  return { all, warnings: [...warnings, ...surveyed.values()] };
}

/** What is stale and why, with what it requests. */
export async function queue(context: Context, query: QueueQuery): Promise<Queue> {
  const passes = filterOf(query, context.clock.now());
  const { all, warnings } = await read(context, FOR_QUEUE);
  const filtered = longestStaleFirst(all.filter(passes));
  const stale = filtered.filter(({ reasons }) => reasons.length > 0);
  const shown = query.show === "all" ? filtered : stale;
  return {
    items: shown.slice(0, query.limit ?? DEFAULT_LIMIT),
    total: shown.length,
    selectable: shown.flatMap((item) => (item.caution ? [] : uniqueName(item))),
    totals: { stale: totalOf(stale), all: totalOf(filtered) },
    unmatched: filtered.filter(({ unmatched, reasons }) => unmatched && reasons.length === 0).length,
    usage: usageOf(filtered, context.clock.now()),
    warnings,
  };
}

/** What the queue says against each stale environment, by qualified name, such as "Branch deleted, Failed for 3 days". */
export async function staleReasons(context: Context): Promise<Map<string, string>> {
  const stale = (await read(context, FOR_COUNT)).all.filter(({ reasons }) => reasons.length > 0);
  return new Map(stale.map((item) => [qualifiedName(item), item.reasons.map(({ label }) => label).join(", ")]));
}

export async function staleCount(context: Context): Promise<{ count: number }> {
  const { all } = await read(context, FOR_COUNT);
  return { count: all.filter(({ reasons }) => reasons.length > 0).length };
}
