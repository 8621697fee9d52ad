/** How long work may hold the thread before other requests get a turn. */
const SLICE_MS = 15;

/** Shared by all work, so that many short pieces in one turn of the event loop count as one long one. */
let slice: { started: number } | undefined;

const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Lets the event loop turn if it has not for a while. Call it between the pieces of work that grows with the input. */
export async function yieldIfBusy(): Promise<void> {
  for (;;) {
    const current = slice;
    if (!current) {
      slice = { started: performance.now() };
      return void nextTurn().then(() => (slice = undefined));
    }
    if (performance.now() - current.started < SLICE_MS) return;
    await nextTurn();
    if (slice === current) slice = undefined;
  }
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
