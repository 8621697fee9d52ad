import { expect, test } from "vitest";
import { ForgeConfig } from "@/lib/config/forge";
import { blankNote, type KnownRequest } from "@/lib/store/branch-note";
import { stepsOf } from "@/lib/controllers/branches/steps";
import type { BranchFacts } from "@/lib/controllers/rules/branch-facts";
import { isLate, withRequest } from "@/lib/controllers/branches/requests";

const now = Date.parse("2030-01-02T00:00:00Z");
const config = ForgeConfig.parse({ type: "gitlab", webhookSecretEnv: "S", launch: "merge-requests" });
const request = (changes: Partial<KnownRequest> = {}): KnownRequest => ({
  number: 1,
  reference: "!1",
  title: "",
  url: null,
  author: "author",
  sourceBranch: "b",
  draft: false,
  fork: false,
  state: "open",
  labels: [],
  ...changes,
});
const record = (changes: object = {}): any => ({
  id: "1",
  name: "env",
  project: "shop",
  branch: "b",
  intent: "running",
  commit: "old",
  createdAt: "2030-01-01T00:00:00Z",
  operations: [],
  ...changes,
});
const merged = request({ state: "merged", endedAt: now });
const keeper = { by: "tester", reason: "Testing", since: "" };
const refused = { reason: "consent", commit: "new", message: "", fix: "", launch: false, triedAt: now - 1000 };

test.each<[string, Partial<Omit<BranchFacts, "note">> & { note?: object }, string[]]>([
  [
    "a push is deployed, also to a second environment",
    { records: [record(), record({ name: "second" })] },
    ["deploy", "deploy"],
  ],
  ["a rollback stays", { records: [record({ following: { passedOver: "new" } })] }, ["none"]],
  ["a rollback ends with the next push", { records: [record({ following: { passedOver: "newish" } })] }, ["deploy"]],
  ["a pipeline of which nothing is known is waited for", { config: { ...config, deployOn: "pipeline" } }, ["wait"]],
  ["the timer does not plan a refused commit again at once", { note: { pending: { env: refused } } }, ["wait"]],
  ["a delivery does", { note: { pending: { env: refused } }, hinted: true }, ["deploy"]],
  ["a remote that is away deletes nothing", { tip: undefined, note: { kind: "branch" } }, ["none"]],
  ["a merge tears down", { note: { requests: [merged] } }, ["teardown"]],
  ["not while the branch may be long-lived", { mayBeLongLived: true, note: { requests: [merged] } }, ["deploy"]],
  ["nor if it is", { note: { requests: [merged], longLived: { reason: "protected", endedAt: now } } }, ["deploy"]],
  [
    "a later merge is judged anew",
    { note: { requests: [merged], longLived: { reason: "protected", endedAt: 1 } } },
    ["teardown"],
  ],
  ["another open request keeps the environment", { note: { requests: [request({ number: 2 }), merged] } }, ["deploy"]],
  ["a launch after the merge stays", { note: { requests: [{ ...merged, endedAt: 1 }] } }, ["deploy"]],
  [
    "a pin outlasts a merge and takes pushes",
    { records: [record({ pin: keeper })], note: { requests: [merged] } },
    ["deploy"],
  ],
  ["a hold takes none", { records: [record({ hold: { ...keeper, until: "2030-01-03T00:00:00Z" } })] }, ["none"]],
  [
    "an upload is neither updated nor doubled",
    { records: [record({ name: "up", uploaded: true })], note: { requests: [request()] } },
    ["none"],
  ],
  [
    "a tombstone keeps its commit away",
    { records: [record({ intent: "deleted", commit: "new" })], note: { requests: [request()] } },
    ["none"],
  ],
  [
    "a commit that was pending at the teardown stays away",
    { records: [record({ intent: "deleted" })], note: { requests: [request()], spent: "new" } },
    ["none"],
  ],
  [
    "a later commit launches",
    { records: [record({ intent: "deleted" })], note: { requests: [request()], spent: "old" } },
    ["deploy"],
  ],
  [
    "another branch's environment is not taken over",
    { records: [record({ branch: "c" })], note: { requests: [request()] } },
    ["none"],
  ],
])("%s", (_name, { note, ...facts }, actions) => {
  const usual = { config, name: "env", records: [record()], tip: "new", gone: false, hinted: false, now };
  const steps = stepsOf({ ...usual, ...facts, note: { ...blankNote("shop", "b"), ...note } });
  expect(steps.map(({ type }) => type)).toEqual(actions);
});

test("deliveries leave a request in the same state in whatever order they come", () => {
  const history = (["open", "closed", "open", "merged"] as const).map((state, updatedAt) =>
    request({ state, updatedAt }),
  );
  const orders = (items: KnownRequest[]): KnownRequest[][] =>
    items.length < 2
      ? [items]
      : items.flatMap((item) => orders(items.filter((other) => other !== item)).map((rest) => [item, ...rest]));
  for (const length of [2, 3, 4])
    for (const order of orders(history.slice(0, length))) {
      const known = order.reduce<KnownRequest[]>(
        (all, each) => (isLate(all, each, each === history[2]) ? all : withRequest(all, each, now)),
        [],
      );
      expect(known).toMatchObject([{ state: history[length - 1]!.state }]);
    }
});
