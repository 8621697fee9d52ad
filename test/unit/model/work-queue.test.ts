import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { repeat, WorkQueue, type WorkQueueOptions } from "@/lib/model/work-queue";

beforeEach(() => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
});

/** Each key takes 100 ms. `log` has each start, as `key@time`. */
function queueOf(
  options: WorkQueueOptions<string> = {},
  result: (key: string) => number | undefined = () => undefined,
) {
  const [log, start] = [[] as string[], performance.now()];
  const queue = new WorkQueue(async (key: string) => {
    log.push(`${key}@${performance.now() - start}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
    return result(key);
  }, options);
  return { queue, log };
}

test("a key is handled once for all the times that it was added, and once more if it was added meanwhile", async () => {
  const { queue, log } = queueOf({ workers: 4 });
  for (const key of "aaba") queue.add(key);
  await vi.advanceTimersByTimeAsync(50);
  for (const key of "aa") queue.add(key);
  await vi.advanceTimersByTimeAsync(1000);
  expect(log).toEqual(["a@0", "b@0", "a@100"]);
  expect(queue.has("a")).toBe(false);
});

test("the delay that ends first counts, and a forgotten key is not handled", async () => {
  const { queue, log } = queueOf();
  for (const delay of [5000, 1000, 3000, Infinity]) queue.add("a", delay);
  queue.add("b", 2000);
  queue.add("never", Infinity);
  queue.add("far", 40 * 864e5);
  expect(["a", "b", "never"].map((key) => queue.has(key))).toEqual([true, true, false]);
  queue.forget("b");
  await vi.advanceTimersByTimeAsync(10_000);
  expect(log).toEqual(["a@1000"]);
});

test("a key that fails is tried ever more rarely, and from the start after a success", async () => {
  const outcomes = [false, false, false, true, false, true];
  const errors: unknown[] = [];
  const backoff = { firstMs: 1000, longestMs: 3000 };
  const { queue, log } = queueOf({ backoff, onError: (error) => errors.push(error) }, () => {
    if (!outcomes.shift()) throw new Error("away");
    return outcomes.length > 0 ? 500 : undefined;
  });
  queue.add("a");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(log).toEqual(["a@0", "a@1100", "a@3200", "a@6300", "a@6900", "a@8000"]);
  expect(errors).toHaveLength(4);
});

test("groups take turns, and slow work gives up its worker but not its key", async () => {
  const { queue, log } = queueOf({ slowMs: 30, groupOf: (key) => key[0]! });
  for (const key of ["a1", "a2", "a3", "a4", "b1"]) queue.add(key);
  await vi.advanceTimersByTimeAsync(1);
  queue.add("a1");
  await vi.advanceTimersByTimeAsync(1000);
  expect(log).toEqual(["a1@0", "a2@30", "b1@60", "a3@90", "a4@120", "a1@150"]);
});

test("its signal ends all that waits, and leaves no timer", async () => {
  const stopper = new AbortController();
  const { queue, log } = queueOf({ signal: stopper.signal }, () => 10);
  let rounds = 0;
  repeat(async () => (rounds++, 20), { signal: stopper.signal });
  for (const [key, delay] of Object.entries({ a: 0, b: 0, c: 5000 })) queue.add(key, delay);
  await vi.advanceTimersByTimeAsync(50);
  stopper.abort();
  await vi.advanceTimersByTimeAsync(100);
  expect([log, rounds, vi.getTimerCount()]).toEqual([["a@0"], 3, 0]);
});
