/** How long work may hold the thread before other requests get a turn. */
const SLICE_MS = 10;

// The state below outlives any timers that a test puts in place of the real ones.
const { setImmediate: inThisTurn } = globalThis;

/** Shared by all work, so that many short pieces in one turn of the event loop count as one long one. */
let sliceStart: number | undefined;
const waiting: (() => void)[] = [];
let isScheduled = false;

/** Each turn gives a slice to whoever has waited longest, and leaves a whole one for what the network brings next. */
function schedule(): void {
  isScheduled = true;
  inThisTurn(() => {
    sliceStart = performance.now();
    waiting.shift()?.();
  });
  inThisTurn(() => {
    sliceStart = undefined;
    isScheduled = false;
    if (waiting.length > 0) schedule();
  });
}

/** Lets the event loop turn if it has not for a while. Call it between the pieces of work that grows with the input. */
export async function yieldIfBusy(): Promise<void> {
  sliceStart ??= performance.now();
  if (!isScheduled) schedule();
  if (performance.now() - sliceStart >= SLICE_MS) await new Promise<void>((resolve) => waiting.push(resolve));
}

/** As `map`, with turns for other requests in between. */
export async function mapInSlices<T, R>(items: Iterable<T>, work: (item: T) => R): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) {
    await yieldIfBusy();
    results.push(work(item));
  }
  return results;
}
