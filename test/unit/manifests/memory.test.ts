import { once } from "node:events";
import { expect, it, vi } from "vitest";
import { DrawLog } from "@/lib/manifests/generated/draws";
import { RenderLedger } from "@/lib/manifests/ledger";
import { OutOfMemory, RenderMemory, type MemoryShare } from "@/lib/manifests/memory";

const MiB = 2 ** 20;
const NEVER_MS = 2 ** 30;

/** Steps that run until they are stopped, and the MiB that each holds. */
function endless() {
  const held = new Set<MemoryShare>();
  const step = async (share: MemoryShare) => {
    held.add(share);
    if (!share.signal.aborted) await once(share.signal, "abort");
    held.delete(share);
    throw share.signal.reason;
  };
  return { step, shares: () => [...held].map(({ bytes }) => bytes / MiB).sort((a, b) => a - b) };
}

it.each([
  [512, [128, 128]],
  [2048, [256, 256, 512]],
  [3072, [256, 256, 256, 768]],
  [65_536, [...Array(8).fill(256), 2048]],
])("in a container of %i MiB, any number of renders hold at most %j", async (limit, expected) => {
  const memory = new RenderMemory(limit * MiB, NEVER_MS);
  const { step, shares } = endless();
  const stop = new AbortController();
  const hungry = () => {
    let isFirst = true;
    return (share: MemoryShare) => (isFirst ? ((isFirst = false), Promise.reject(new OutOfMemory())) : step(share));
  };
  const steps = [hungry(), hungry(), ...Array.from({ length: 10 }, () => step)];
  const runs = Promise.allSettled(steps.map((each) => memory.run({ signal: stop.signal }, each)));
  await vi.waitFor(() => expect(shares()).toEqual(expected), 30_000);
  stop.abort();
  await runs;
  expect(await memory.run({}, async () => "free again")).toBe("free again");
});

it("a render that outgrows a small share gets the large one, and is refused by name past that", async () => {
  const memory = new RenderMemory(2048 * MiB);
  const needing = (mebibytes: number) =>
    memory.run({}, async ({ bytes }) => (bytes < mebibytes * MiB ? Promise.reject(new OutOfMemory()) : bytes / MiB));
  expect([await needing(100), await needing(400)]).toEqual([256, 512]);
  await expect(needing(600)).rejects.toThrow("more than the limit of 512 MiB of memory");
});

it("a render that waits its turn can be cancelled, and its wait is not counted as its time", async () => {
  const memory = new RenderMemory(512 * MiB, NEVER_MS);
  const [first, second, ledger, step] = [new AbortController(), new AbortController(), new RenderLedger(), vi.fn()];
  const holding = memory.run({ signal: first.signal }, endless().step);
  const waiting = memory.run({ signal: second.signal, waiting: ledger.waiting }, step);
  const time = ledger.now();
  await new Promise(setImmediate);
  expect(ledger.now()).toBe(time);
  second.abort(new Error("cancelled"));
  await expect(waiting).rejects.toThrow("cancelled");
  first.abort(new Error("ended"));
  await expect(holding).rejects.toThrow("ended");
  expect(step).not.toHaveBeenCalled();
});

it("renders that never end make way for another", async () => {
  const memory = new RenderMemory(2048 * MiB, 1);
  const stop = new AbortController();
  const { step } = endless();
  const runaways = Promise.allSettled(Array.from({ length: 6 }, () => memory.run({ signal: stop.signal }, step)));
  expect(await memory.run({}, async () => "rendered")).toBe("rendered");
  stop.abort();
  await runaways;
});

it("a chart that starts again draws as if for the first time, and keeps what other charts drew", () => {
  const log = new DrawLog();
  const draw = (site: string, value: string) => log.tell([log.ask([site, "randAlpha", 4]).id, value]);
  draw("shared", "kept");
  const rewind = log.checkpoint();
  for (const site of ["shared", "own", "own"]) draw(site, "lost");
  rewind();
  for (const site of ["shared", "own"]) draw(site, "anew");
  expect(log.draws.map(({ id, value }) => `${id} ${value}`)).toEqual(["shared.1 kept", "shared.2 anew", "own.1 anew"]);
});
