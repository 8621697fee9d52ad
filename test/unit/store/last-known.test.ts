import { hash } from "node:crypto";
import { expect, test } from "vitest";
import type { Environment } from "@/lib/model/environment";
import { LAST_KNOWN } from "@/lib/store/clusters";

const seenAt = "2030-01-31T09:00:00.000Z";
const noise = (seed: string) => hash("sha512", seed, "base64url");

function rowOf(position: number, more: (seed: string) => Partial<Environment>): Environment {
  const name = `shop-${hash("sha1", String(position))}`;
  const nothing = { commit: null, commitMessage: null, latestCommit: null, cause: null, url: null, expiresAt: null };
  const times = { createdAt: seenAt, deployedAt: seenAt };
  const own = { name, namespace: name, project: "shop", branch: "topic", owner: "admin", revision: 1, labels: {} };
  return { ...nothing, ...times, ...own, managed: true, status: "ready", ...more(name) };
}

test.each<[string, (seed: string) => Partial<Environment>, string | null]>([
  ["long messages", (seed) => ({ commitMessage: [1, 2, 3].map((part) => noise(seed + part)).join() }), "topic"],
  ["long branches", (seed) => ({ branch: [1, 2, 3].map((part) => noise(seed + part)).join() }), null],
])("5,000 environments with %s all keep their name and project as last known", (_, more, branch) => {
  const rows = Array.from({ length: 5000 }, (_, position) => rowOf(position, more));
  const stored = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "a" },
    ...LAST_KNOWN.encode({ seenAt, rows }),
  };
  expect((JSON.stringify(stored).length * 3) / 4).toBeLessThan(2 ** 20);
  const known = LAST_KNOWN.shape.parse(LAST_KNOWN.decode(stored));
  expect(known.rows.map((row) => [row.name, row.project, row.branch])).toEqual(
    rows.map(({ name }) => [name, "shop", branch]),
  );
});
