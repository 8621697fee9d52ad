import { expect, test } from "vitest";
import { z } from "zod";
import { withUnknownFields } from "@/lib/store/unknown-fields";

const Item = z.object({ id: z.string().optional(), kind: z.string().optional(), name: z.string().optional() });
const Shape = z.object({
  id: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  hold: z.object({ by: z.string() }).optional(),
  items: z.array(Item.extend({ state: z.string().optional() })).optional(),
});
type Shape = z.infer<typeof Shape>;

function rewritten(stored: object, change: (value: Shape) => Shape) {
  const parsed = Shape.parse(stored);
  return JSON.parse(JSON.stringify(withUnknownFields(stored, parsed, change(parsed))));
}

test("an unknown field stays beside a changed one, and goes with the object that has it", () => {
  const stored = { later: 1, hold: { by: "a", later: [2] } };
  expect(rewritten(stored, () => ({ hold: { by: "b" } }))).toEqual({ later: 1, hold: { by: "b", later: [2] } });
  expect(rewritten(stored, () => ({ hold: undefined }))).toEqual({ later: 1 });
});

test("a key that was removed from a map stays removed", () => {
  expect(rewritten({ labels: { a: "1", b: "2" } }, () => ({ labels: { b: "2" } }))).toEqual({ labels: { b: "2" } });
});

test("an item keeps its own unknown fields when its list is reordered, cut and built anew", () => {
  const items = [{ id: "1" }, { kind: "Job", name: "a" }, { kind: "Pod", name: "a" }, { state: "old" }, { id: "2" }];
  const stored = { items: items.map((item, later) => ({ ...item, later })) };
  const changed = [{ id: "3" }, { state: "old" }, { kind: "Pod", name: "a", state: "new" }, { id: "1", state: "new" }];
  expect(rewritten(stored, () => ({ items: changed })).items).toEqual([
    { id: "3" },
    { state: "old", later: 3 },
    { kind: "Pod", name: "a", state: "new", later: 2 },
    { id: "1", state: "new", later: 0 },
  ]);
});

test("a new launch inherits nothing from the tombstone that it replaces", () => {
  expect(rewritten({ id: "old", later: 1 }, () => ({ id: "new" }))).toEqual({ id: "new" });
});
