import { expect, test } from "vitest";
import { hasCommit, waitVerdict, type WaitFacts } from "@/lib/cli/pipeline/wait-verdict";
import { commitStatusOf } from "@/lib/controllers/branches/wording";
import { stateOf } from "@/lib/live/status";
import type { EnvironmentState } from "@/lib/model/environment";
import { problem } from "@/lib/model/problem";
import type { Context } from "@/lib/operations/context";
import { planChecks } from "@/lib/operations/checks/plan";
import { objectionTo } from "@/lib/operations/checks/routes";
import { confinementOf } from "@/lib/operations/deploy/confinement";
import type { Target } from "@/lib/operations/target";
import type { Assessment } from "@/lib/rollout/assessment";
import { withChecks } from "@/lib/rollout/checks";
import { redactState } from "@/lib/service/redaction";
import { object } from "@/test/support/objects";
import { head } from "@/test/unit/live/heads";
import { load, refusal } from "@/test/unit/projects/fixtures";

const empty = { workloads: [], problems: [], warnings: [], pods: [], lookups: [], nudges: [], finishedJobs: [] };
const ready: Assessment = { ...empty, state: "ready" };
const start = Date.parse(head().rollout.startedAt);
const at = (minutes: number) => new Date(start + minutes * 60_000).toISOString();
const cause = problem({ code: "check-dns", message: "No address.", fix: "", evidence: ["quoted"] });

test.each([
  ["nobody has asked", undefined, 99, 0, "deploying"],
  ["it fails before the timeout", { of: 0, since: 1, problems: [cause] }, 9.9, 0, "deploying"],
  ["it fails at the timeout", { of: 0, since: 1, problems: [cause] }, 10, 0, "failed"],
  ["the pods were ready only just in time", { of: 0, since: 9.9, problems: [cause] }, 10, 0, "deploying"],
  ["the time went on waiting for an image", { of: 0, since: 15, problems: [cause] }, 24, 20, "deploying"],
  ["it has passed", { of: 0, since: 1, problems: [] }, 99, 0, "ready"],
  ["it passed before the last wake", { of: -60, since: -59, problems: [] }, 1, 0, "deploying"],
])("when %s, a check gives the right status", (_, last, minutes, imageMinutes, status) => {
  const asked = last && { of: at(last.of), since: at(last.since), answers: [{ detail: "", problems: last.problems }] };
  const checks = { wanted: [{ path: "/" }], address: "https://shop.example.com", hosts: [], routes: [], asked };
  const { rollout } = head();
  const policy = { ...rollout.policy, waitForImageMs: imageMinutes * 60_000 };
  expect(withChecks(ready, { ...rollout, policy, checks }, Date.parse(at(minutes))).state).toBe(status);
});

const projectWith = (keys: object) =>
  load(JSON.stringify({ projects: { shop: { source: { directory: "." }, ...keys } } }));

test.each([
  ["a parameter's host that it serves", "https://acme.review.example.com", "acme.review.example.com", [], true],
  ["a host in the domain that it does not serve", "https://acme.review.example.com", "b.review.example.com", [], false],
  ["another port of its host", "https://acme.review.example.com:8080", "acme.review.example.com", [], false],
  ["a host that only `*` allows", "https://wiki.example.org", "wiki.example.org", ["*"], false],
  ["a host in a domain that is allowed", "https://a.example.org", "a.example.org", ["*.example.org"], true],
  ["no address", null, "acme.review.example.com", [], false],
])("a server's checks, given %s, ask only what is the environment's", async (_, address, host, hosts, asks) => {
  const url = "https://${TENANT}.review.example.com";
  const project = (await projectWith({ url, allow: { hosts }, checks: [{ path: "/" }] })).require("shop");
  const target = { project, projectName: "shop", branch: "main", stack: { name: "one", namespace: "one" } } as Target;
  const ingress = object("networking.k8s.io/v1", "Ingress", "web", { spec: { rules: [{ host }] } });
  const manifests = [{ object: ingress, file: "app.yaml", lineOf: () => 1 }];
  const confinement = confinementOf({ served: true, projects: await projectWith({}) } as Context, target);
  const { checks, blockers } = await planChecks({} as Context, target, { address, manifests, confinement });
  expect([checks?.address, blockers.map(({ code }) => code)]).toEqual(
    asks ? [address, []] : [undefined, ["check-address"]],
  );
});

test.each([{ path: "healthz" }, { path: "//example.com/" }, { path: "/", status: 99 }, { path: "/", host: "a" }])(
  "the check %j is refused with its place in the file",
  async (check) =>
    expect(JSON.stringify(await refusal(projectWith({ checks: [check] })))).toContain("projects.shop.checks.0."),
);

test("an HTTPRoute is named with its Gateway's reason, unless a Gateway has accepted it", () => {
  const route = (...statuses: string[]) =>
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
      status: {
        parents: statuses.map((status) => ({
          conditions: [{ type: "Accepted", status, reason: "NotAllowedByListeners" }],
        })),
      },
    });
  expect(objectionTo(route())?.message).toBe("No Gateway has accepted HTTPRoute/web.");
  expect(objectionTo(route("False"))?.evidence).toEqual(["NotAllowedByListeners"]);
  expect(objectionTo(route("False", "True"))).toBeUndefined();
});

const state = (changes: Partial<EnvironmentState> = {}) => ({
  ...stateOf({ head: head({ commit: "aaaaaaa1" }), assessment: ready }),
  ...changes,
});

test("a viewer sees that a test has failed, and not its log", () => {
  const testRun = { results: [{ object: "Pod/a", state: "failed" as const, log: ["quoted"] }], problems: [cause] };
  const rights = { name: "viewer", id: "viewer", role: "viewer" as const, projects: {}, authorIn: [] };
  const shown = JSON.stringify(redactState({ name: "viewer", rights }, state({ testRun })));
  expect([shown.includes("Pod/a"), shown.includes("quoted")]).toEqual([true, false]);
});

test("a commit's status waits for the tests, and their failure outlasts a sleep", () => {
  const states = (["idle", "due", "running", "passed"] as const).map(
    (tests) => commitStatusOf("ready", "", tests).state,
  );
  expect(states).toEqual(["success", "pending", "pending", "success"]);
  expect(commitStatusOf("sleeping", "", "failed").state).toBe("failure");
});

const pending = { reason: "pipeline" as const, commit: "bbbbbbb1", message: "", fix: "" };

test.each<[string, Partial<WaitFacts>, string]>([
  ["the tombstone of an earlier launch", { state: state({ status: "deleted" }) }, "waiting"],
  ["a teardown during the wait", { state: state({ status: "deleting" }), existed: true }, "torn-down"],
  ["the failure of the commit before", { state: state({ status: "failed" }) }, "waiting"],
  ["its pipeline", { state: state({ pending }) }, "waiting"],
  [
    "its failed pipeline",
    { state: state({ pending: { ...pending, pipeline: { state: "failed", url: null } } }) },
    "not-deployed",
  ],
  ["its blocked launch", { launch: { ...pending, reason: "blocked" } }, "not-deployed"],
  ["a force push back to it", { state: state({ latestCommit: "bbbbbbb1" }), seen: true }, "waiting"],
  ["tests that are due", { state: state({ commit: "bbbbbbb1", tests: "due" }) }, "waiting"],
  ["sleep", { state: state({ commit: "bbbbbbb1", status: "sleeping" }) }, "asleep"],
])("a wait for a commit makes the right thing of %s", (_, facts, expected) => {
  const verdict = waitVerdict({ name: "shop", commit: "bbbb", existed: false, seen: false, ...facts });
  expect(verdict.type === "failed" ? verdict.problems[0]!.code : verdict.type).toBe(expected);
});

test("a wait knows a component's commit, and a push that left its folders alone", () => {
  const web = {
    name: "web",
    branch: "main",
    commitMessage: "",
    origin: "branch" as const,
    commit: "cccc1",
    head: "dddd1",
  };
  const running = state({ components: [web] });
  expect(["aaaa", "cccc", "dddd", "eeee"].map((commit) => hasCommit(commit, running))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});
