import fc from "fast-check";
import { expect, test } from "vitest";
import { compareLines, markChanges, type Block } from "@/components/diff/compare-text";
import { layOut, valueLines } from "@/components/diff/rows";

const side = (blocks: Block[], which: "before" | "after") =>
  blocks.flatMap((block) => block[which].map(({ text }) => text));

test("a diff loses no line and calls only equal lines the same, however much differs", () => {
  const lines = fc.array(fc.nat(60).map(String), { maxLength: 900, size: "max" });
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const blocks = compareLines(before, after);
      expect([side(blocks, "before"), side(blocks, "after")]).toEqual([before, after]);
      const same = blocks.filter((block) => block.same);
      expect(side(same, "before")).toEqual(side(same, "after"));
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("a 10,000-line file with every fifth line changed shows only those lines as changed", () => {
  const before = Array.from({ length: 10_000 }, (_, index) => `line ${index}`);
  const after = before.map((line, index) => (index % 5 === 0 ? `${line} edited` : line));
  const changed = compareLines(before, after).filter((block) => !block.same);
  expect(side(changed, "after")).toEqual(after.filter((line) => line.endsWith("edited")));
});

test("the part of a line that changed is marked", () => {
  expect(markChanges("shop/auth:3f9c2ab", "shop/auth:91be07d", "after")).toEqual([
    { text: "shop/auth:", changed: false },
    { text: "91be07d", changed: true },
  ]);
});

test("values that would read the same are told apart", () => {
  expect(valueLines(80, "80")).toEqual([["80"], ['"80"']]);
  expect(valueLines("a\n", "a")).toEqual([["a", ""], ["a"]]);
  expect(valueLines(null, "")).toEqual([[], ['""']]);
});

test("unchanged lines fold away but for three on each side of a change", () => {
  const before = Array.from({ length: 41 }, (_, index) => `${index}`);
  const rows = layOut(compareLines(before, before.with(20, "new")), "split", new Set());
  expect(rows.map((row) => (row.type === "fold" ? row.size : row.after?.text))).toEqual([
    17,
    "17",
    "18",
    "19",
    "new",
    "21",
    "22",
    "23",
    17,
  ]);
});

test("a long rewrite shows its removed and added lines in turns, and loses none", () => {
  const lines = (word: string) => Array.from({ length: 45 }, (_, index) => `${word} ${index}`);
  const [before, after] = [lines("old"), lines("new")];
  const rows = layOut(compareLines(before, after), "unified", new Set());
  expect(rows.map((row) => row.type === "line" && row[row.only!]?.text)).toEqual(
    [0, 20, 40].flatMap((from) => [...before.slice(from, from + 20), ...after.slice(from, from + 20)]),
  );
});
