import { expect, it } from "vitest";
import { readData } from "@/lib/manifests/data";
import { RenderLedger } from "@/lib/manifests/ledger";
import { readObjects } from "@/lib/manifests/read";
import { printYaml } from "@/lib/manifests/yaml/print";
import { limits } from "@/lib/model/limits";
import { mapInSlices } from "@/lib/model/time-slice";
import { checksum, checksumOfLists } from "@/lib/stack/checksum";
import { yamlOfEach } from "@/lib/stack/plan/yaml";
import { configMapText } from "@/test/support/manifests";

const numbers = (name: string, count: number) => configMapText(name, `x: [${Array(count).fill(1)}]`);
/** Too long for the thread that serves requests, whatever it holds. */
const padding = `\n# ${"x".repeat(600_000)}\n`;

it("a large file is read as a small one is, with its lines, aliases, variables, warnings and errors", async () => {
  const documents = [
    "base: &base {big: 9007199254740993, zero: -0.0, none: ~, list: &list [a, [yes]]}\nall: {<<: *base, more: *list}",
    "twice: 1\ntwice: {name: ${NAME}, __proto__: 1}",
    "broken: [a, b\nnext: 1",
  ].map((fields, index) => configMapText(`c${index}`, fields));
  const read = async (end: string) => {
    const text = documents.map((document) => document + end).join("---\n");
    const { drafts, warnings, blockers } = await readObjects([{ path: "app.yaml", text }], { NAME: "shop" });
    const lines = drafts.map(({ lineOf }) => [lineOf(["all", "more", 1]), lineOf(["twice", "name"])]);
    return { objects: drafts.map(({ object }) => object), lines, warnings, blockers };
  };
  const small = await read("\n# x\n");
  expect([small.objects.length, small.warnings.length, small.blockers.length]).toEqual([2, 1, 1]);
  expect(await read(padding)).toEqual(small);
});

it("objects that are each within the limits are refused together, past the environment's tokens", async () => {
  const files = Array.from({ length: 20 }, (_, n) => ({ path: `${n}.yaml`, text: numbers(`c${n}`, 190_000) }));
  const { drafts, blockers } = await readObjects(files, {});
  expect([drafts, blockers]).toMatchObject([[], [{ file: "4.yaml", message: expect.stringContaining("2,000,000") }]]);
});

it("values files and manifests share the tokens, and what is read again counts once", async () => {
  const ledger = new RenderLedger();
  ledger.inputTokens = limits.tokens - 1000;
  const manifests = async (count: number) =>
    (await readObjects([{ path: "app.yaml", text: numbers("a", count) }], {}, { ledger })).blockers.length;
  for (let again = 0; again < 3; again++) {
    await readData(numbers("values", 200), "values.yaml", { ledger });
    expect(await manifests(200)).toBe(0);
  }
  expect(await manifests(300)).toBe(1);
  await expect(readData(numbers("more", 300), "more.yaml", { ledger })).rejects.toThrow("2,000,000 tokens");
});

it("reading a large file can be cancelled", async () => {
  const cancel = new AbortController();
  const files = [{ path: "app.yaml", text: numbers("cancelled", 150_000) }];
  const reading = readObjects(files, {}, { signal: cancel.signal });
  setTimeout(() => cancel.abort(new Error("cancelled")));
  await expect(reading).rejects.toThrow("cancelled");
});

it("a plan shows a large object as it shows a small one", async () => {
  const objects = [1, 20_000, 2].map((length) => ({
    apiVersion: "v1",
    kind: "Table",
    metadata: { name: "yes" },
    spec: Array(length).fill("0644"),
  }));
  expect(await yamlOfEach(objects, (object) => object)).toEqual(objects.map(printYaml));
});

it("short work that comes later is not kept waiting until long work has ended", async () => {
  const hold = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 12);
  const ended: string[] = [];
  const work = (name: string, length: number) => mapInSlices(Array(length), hold).then(() => ended.push(name));
  await Promise.all([work("long", 12), work("short", 2)]);
  expect(ended).toEqual(["short", "long"]);
});

it("a checksum that is taken in slices is the same as one taken at once", async () => {
  const [head, lists] = [
    ["a", null, { b: 1, a: 2 }],
    [['"é\n', "\ud800"], []],
  ] as [unknown, string[][]];
  expect(await checksumOfLists("key", head, lists)).toBe(checksum("key", [head, ...lists]));
});
