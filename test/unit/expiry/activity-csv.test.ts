import fc from "fast-check";
import { expect, test } from "vitest";
import type { ActivityEntry } from "@/lib/model/activity";
import { activityCsv } from "@/lib/model/activity-csv";

const entry = (reason: string): ActivityEntry => ({
  id: "1",
  time: "2030-01-01T00:00:00.000Z",
  actor: "tester",
  action: "hold",
  outcome: "done",
  environment: "shop",
  project: null,
  branch: null,
  reason,
});

/** As a spreadsheet with this separator reads it: a quote counts only at the start of a cell. */
function cellsOf(csv: string, separator: string) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)")?([^${separator}\\r\\n]*)(?:${separator}|\\r\\n?|\\n)`, "g");
  return [...csv.slice(1).matchAll(cell)].map(([, quoted = "", bare]) => quoted.replaceAll('""', '"') + bare);
}

test.each([
  ["=1+1", "'=1+1"],
  ["+1", "'+1"],
  ["-1", "'-1"],
  ["@SUM(A1)", "'@SUM(A1)"],
  [" =1", "' =1"],
  ["\t=1", "'\t'=1"],
  ["＝1", "'＝1"],
  ['say "hello", then\r\nleave', 'say "hello", then\r\nleave'],
  ["fix/größe-日本 a=b", "fix/größe-日本 a=b"],
])("the text %j is the cell %j", (text, cell) => {
  const cells = cellsOf(activityCsv([entry(text)]), ",");
  expect(cells).toHaveLength(24);
  expect(cells[12 + cells.indexOf("reason")]).toBe(cell);
});

test("no cell is a formula, whichever separator the spreadsheet takes", () => {
  const text = fc.string({ unit: fc.constantFrom(..."=+-@\"',; \t\r\na1") });
  fc.assert(
    fc.property(text, fc.constantFrom(",", ";", "\t"), (reason, separator) => {
      const formulas = cellsOf(activityCsv([entry(reason)]), separator).filter((cell) => /^\s*[=+\-@]/.test(cell));
      expect(formulas).toEqual([]);
    }),
    { numRuns: 3000 },
  );
});
