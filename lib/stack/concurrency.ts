import pLimit from "p-limit";

const REQUESTS_AT_ONCE = 16;

/** Maps in parallel, a bounded number at a time. It settles only when all have, so nothing writes after a failure. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  let failure: { error: unknown } | undefined;
  const results: R[] = [];
  await limit.map(items, async (item, index) => {
    try {
      if (!failure) results[index] = await work(item);
    } catch (error) {
      failure ??= { error };
    }
  });
  if (failure) throw failure.error;
  return results;
}
