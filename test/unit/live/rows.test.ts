import { describe, expect, it } from "vitest";
import { Rows } from "@/lib/live/rows";
import { rowOf, stateOf } from "@/lib/live/status";
import type { Environment, ListQuery } from "@/lib/model/environment";
import { head } from "./heads";

const day = (number: number) => `2026-01-0${number}T00:00:00.000Z`;
const row = (name: string, changes: Partial<Environment> = {}) => ({
  ...rowOf(stateOf({ head: head({ name }) })),
  ...changes,
});

function rowsOf(...environments: Environment[]) {
  const rows = new Rows();
  for (const environment of environments) rows.put(environment);
  return rows;
}
const names = (rows: Rows, query: ListQuery) => rows.list(query).items.map(({ name }) => name);

describe("the list", () => {
  const three = () =>
    rowsOf(
      row("a", { createdAt: day(1), deployedAt: day(9), status: "ready", project: "shop", branch: "fix/Login" }),
      row("b", { createdAt: day(3), expiresAt: day(8), status: "failed", owner: "qa", labels: { team: "search" } }),
      row("c", { createdAt: day(2), expiresAt: day(7), commit: "91be07d", commitMessage: "Grüße vom Café" }),
    );

  it.each<[ListQuery, string]>([
    [{}, "bca"],
    [{ sort: "name" }, "abc"],
    [{ sort: "deployed" }, "abc"],
    [{ sort: "expires" }, "cba"],
    [{ sort: "status" }, "bca"],
    [{ status: "failed" }, "b"],
    [{ project: "shop" }, "a"],
    [{ owner: "qa" }, "b"],
    [{ selector: "team!=search" }, "ca"],
    [{ q: " LOGIN  shop " }, "a"],
    [{ q: "91be cafe\u0301" }, "c"],
    [{ q: "team=sea" }, "b"],
    [{ q: ".*" }, ""],
    [{ q: "null" }, ""],
  ])("answers %j with %j", (query, expected) => {
    expect(names(three(), query).join("")).toBe(expected);
  });

  it("follows a row that changes, and drops one that is deleted", () => {
    const rows = three();
    expect(names(rows, { sort: "status" })).toEqual(["b", "c", "a"]);
    rows.put(row("a", { status: "failed", branch: "other" }));
    expect(names(rows, { sort: "status" })).toEqual(["a", "b", "c"]);
    expect(names(rows, { q: "login" })).toEqual([]);
    rows.put(row("b", { status: "deleted" }));
    expect(rows.list({ sort: "status" })).toMatchObject({ total: 2, labelKeys: [] });
  });

  it.each(["created", "deployed", "expires", "status", "name"] as const)(
    "stays sorted by %s as rows change",
    (sort) => {
      const rows = rowsOf();
      const latest = new Map<string, Environment>();
      for (let change = 0; change < 60; change++) {
        const [createdAt, deployedAt, expiresAt] = [2, 5, 7].map((step) => day(1 + ((change * step) % 9)));
        const status = (["ready", "failed", "deleted", "sleeping"] as const)[change % 4];
        const changed = row(`e${change % 7}`, { createdAt, deployedAt, expiresAt, status });
        rows.put(changed);
        latest.set(changed.name, changed);
        expect(names(rows, { sort })).toEqual(names(rowsOf(...latest.values()), { sort }));
      }
    },
  );

  it("gives each of 5,000 once, in small pages, while rows come and go", () => {
    const all = Array.from({ length: 5000 }, (_, n) => row(`env-${n}`, { createdAt: day(1 + (n % 3)) }));
    const rows = rowsOf(...all);
    const seen: string[] = [];
    let cursor: string | undefined;
    do {
      const page = rows.list({ cursor });
      expect(page.items).toHaveLength(100);
      expect(JSON.stringify(page).length).toBeLessThan(100_000);
      seen.push(...page.items.map(({ name }) => name));
      rows.put({ ...page.items.at(-1)!, status: "deleted" });
      rows.put(row(`new-${seen.length}`, { createdAt: day(9) }));
      cursor = page.next ?? undefined;
    } while (cursor);
    expect(seen.sort()).toEqual(all.map(({ name }) => name).sort());
  });

  it("refuses a garbled cursor, and one of another order", () => {
    const cursor = three().list({ limit: 1 }).next!;
    expect(() => three().list({ cursor, sort: "name" })).toThrow("does not belong to a list sorted by name");
    expect(() => three().list({ cursor: "nonsense" })).toThrow("cursor");
  });
});
