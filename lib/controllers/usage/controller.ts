import type { LiveIndex } from "@/lib/live/live-index";
import { UsageCache } from "@/lib/live/usage-cache";
import { originOf } from "@/lib/model/names";
import { repeat } from "@/lib/model/work-queue";
import type { Context } from "@/lib/operations/context";
import { oldestUsageDate, usageDateOf } from "@/lib/store/usage";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";
import { storeMeasurement, type Measurement } from "./daily-totals";
import { Meter, readingOf, type MeterReading, type MeteredSpan } from "./meter";

/** The pause between writes doubles from the first to the longest, so that a new server soon has something to show. */
const PAUSE_MS = { first: 2000, longest: 60_000 };
/** After a longer gap the process was stopped, or could not write, and its index says nothing of that time. */
const LONGEST_GAP_MS = 180_000;
/** Where the API server's clock and this process's timer differ by more, one of them has jumped or stood still. */
const DRIFT_MS = 15_000;

/** One moment: in seconds by the API server's clock, and in milliseconds by this process's monotonic timer. */
interface Mark {
  second: number;
  timer: number;
}

/** Puts spans of the timer on the API server's clock, which all servers share. Undefined if the time is in doubt. */
export function measurementOf(start: Mark, end: Mark, spans: MeteredSpan[]): Measurement | undefined {
  const seconds = end.second - start.second;
  const elapsed = end.timer - start.timer;
  if (seconds <= 0 || elapsed > LONGEST_GAP_MS || Math.abs(seconds * 1000 - elapsed) > DRIFT_MS) return undefined;
  const secondOf = (timer: number): number => start.second + Math.round(((timer - start.timer) / elapsed) * seconds);
  const placed = spans.map(({ reading, from, to }) => ({ reading, from: secondOf(from), to: secondOf(to) }));
  return { from: start.second, to: end.second, spans: placed };
}

/** Adds what one cluster's environments request to its daily totals, until the context's signal aborts. */
export function measureUsage(context: Context, index: LiveIndex, onError: (error: unknown) => void): void {
  const { cluster, store, clock, signal } = context;
  const days = store.usage;
  const cache = new UsageCache(cluster, store, index);
  const meter = new Meter();
  /** Since when the index has been watching without a break, as far as that is not stored yet. */
  let start: Mark | undefined;
  let pauseMs = PAUSE_MS.first;
  let failing = false;
  let hasNamespace = false;

  function read(name: string): MeterReading | undefined {
    const other = originOf(name) === "unmanaged" ? unmanagedIndexOf(context)?.get(name) : undefined;
    if (other) return readingOf(other.state, other.requested);
    const view = index.view(name);
    if (!view || view.head.intent === "deleted") return undefined;
    return readingOf(view.head, view.requested, view.head.intent === "sleeping" ? view.head.sleep?.awake : undefined);
  }

  const unsubscribe = index.onChange((name) => {
    if (index.error) start = undefined;
    meter.note(name, read(name), performance.now());
  });
  signal.addEventListener("abort", unsubscribe);
  for (const { name } of index.heads()) meter.note(name, read(name), performance.now());

  /** Unmanaged environments announce no change, so they are read only here. */
  function takeSpans(timer: number): MeteredSpan[] {
    const unmanaged = unmanagedIndexOf(context)?.all() ?? [];
    const names = [
      ...meter.names().filter((name) => originOf(name) === "unmanaged"),
      ...unmanaged.map(({ state }) => state.name),
    ];
    for (const name of new Set(names)) meter.note(name, read(name), timer);
    return meter.take(timer);
  }

  async function dropOldDays(clusterTime: number): Promise<void> {
    // One clock that jumps ahead must not delete the history.
    const oldest = oldestUsageDate(Math.min(clusterTime, clock.now()));
    for (const date of cache.objects().flatMap((object) => usageDateOf(object) ?? [])) {
      if (date < oldest) await store.usage.update(date, () => undefined);
    }
  }

  async function measure(): Promise<void> {
    // The key comes with the control namespace, which a cluster lacks until something is launched in it.
    if (!hasNamespace && !index.error) hasNamespace = Boolean(await store.key());
    const time = index.loaded && !index.error ? await store.clusterTime() : undefined;
    const timer = performance.now();
    const spans = takeSpans(timer);
    const previous = start;
    start = time === undefined || index.error ? undefined : { second: time / 1000, timer };
    pauseMs = previous ? Math.min(pauseMs * 2, PAUSE_MS.longest) : PAUSE_MS.first;
    const measurement = previous && start && measurementOf(previous, start, spans);
    if (time === undefined || !measurement) return;
    await storeMeasurement(days, measurement);
    await dropOldDays(time);
  }

  async function reconcile(): Promise<number> {
    try {
      await measure();
      failing = false;
    } catch (error) {
      start = undefined;
      meter.take(performance.now());
      if (!failing && !signal.aborted) onError(error);
      failing = true;
      throw error;
    }
    return pauseMs;
  }
  repeat(reconcile, { signal });
}
