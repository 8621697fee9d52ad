import { expect, test } from "vitest";
import { applyRows, type ListPages } from "@/components/data/list-cache";
import { listQuery, withLabel } from "@/components/list/filters";
import { arrange, holdInPlace } from "@/components/list/lines";
import type { Environment } from "@/lib/model/environment";

const row = (name: string, day: number, rest: Partial<Environment> = {}) =>
  ({ name, createdAt: `2026-01-0${day}T00:00:00Z`, status: "ready", labels: {}, ...rest }) as Environment;
const pages = (items: Environment[], total = items.length): ListPages => ({
  pages: [{ items, total, next: total > items.length ? "more" : null, labelKeys: [] }],
  pageParams: [""],
});
const keys = (lines: { key: string }[]) => lines.map(({ key }) => key);

test("events add, change and count out rows, and repeating them changes nothing", () => {
  const events = [
    row("new", 5, { labels: { team: "qa" } }),
    row("a", 3, { status: "failed" }),
    row("b", 2, { status: "deleted" }),
  ];
  const once = applyRows(pages([row("a", 3), row("b", 2)]), events, {});
  expect(once.pages).toEqual([{ items: events, total: 2, next: null, labelKeys: ["team"] }]);
  expect(applyRows(once, events, {})).toEqual(once);
});

test("a row that the filter rejects, or that belongs to a page not yet loaded, is left out", () => {
  const list = pages([row("a", 3)], 500);
  expect(applyRows(list, [row("failed", 5, { status: "failed" }), row("old", 1)], { status: "ready" })).toBe(list);
});

test("under the pointer no row moves: one that left stays, and a new one waits unless it comes last", () => {
  const held = arrange([row("a", 4), row("b", 3), row("c", 2)], null);
  const gone = row("b", 3, { status: "deleted" });
  const lines = holdInPlace(
    held,
    arrange([row("new", 5), row("a", 4), row("c", 2), row("older", 1)], null),
    new Map([["b", gone]]),
  );
  expect(keys(lines)).toEqual(["a", "b", "c", "older"]);
  expect(lines[1]).toMatchObject({ row: gone });
});

test("groups are in order of their value, with unlabelled rows last", () => {
  const rows = [row("none", 3), row("ten", 2, { labels: { tier: "10" } }), row("two", 1, { labels: { tier: "2" } })];
  expect(keys(arrange(rows, "tier"))).toEqual([
    "group tier=2",
    "two",
    "group tier=10",
    "ten",
    "group No tier label",
    "none",
  ]);
});

test.each([
  ["fix/login", { q: "fix/login" }],
  ["sign in page", { q: "sign in page" }],
  ["team=checkout,tier!=qa", { selector: "team=checkout,tier!=qa" }],
  ["tier in (qa,dev)", { selector: "tier in (qa,dev)" }],
  ["!pinned", { selector: "!pinned" }],
  ["tier in (", {}],
])("the search box reads %s", (q, expected) => {
  expect(listQuery({ q, mine: false, project: null, status: null, group: null }, "developer")).toEqual(expected);
});

test("a clicked label narrows a selector once, and replaces words", () => {
  expect(withLabel("team=a", "tier=qa")).toBe("team=a,tier=qa");
  expect(withLabel("team=a,tier=qa", "tier=qa")).toBe("team=a,tier=qa");
  expect(withLabel("login", "tier=qa")).toBe("tier=qa");
});
