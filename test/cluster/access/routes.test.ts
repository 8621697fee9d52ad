import { beforeAll, describe, expect, test } from "vitest";
import { dialServer } from "@/lib/network/websocket";
import { eventually } from "@/test/support/kubectl";
import { listen, note, roles, useTeam } from "./fixture";

const fixture = useTeam();
const { as, project, namespace } = fixture;

/** An environment of `shop` that none of the callers owns. */
const name = "theirs";
const at = `/environments/${name}`;
const made = { operation: "", bulk: "", commit: "", token: "" };
/** With it, a change that is allowed gets as far as its plan and does nothing. */
const digest = "sha256:stale";

interface Rule {
  /** The least role, in `shop` unless it has to hold `everywhere`. */
  needs: (typeof roles)[number];
  everywhere?: true;
  path?: () => string;
  body?: unknown;
  /** The status for a caller who may, if it is not 200. */
  gives?: number;
  /** It names nothing, so the admin of another project gets an answer too, with nothing of `shop` in it. */
  filtered?: true;
  socket?: true;
}
const listing: Rule = { needs: "viewer", filtered: true };
const reading: Rule = { needs: "viewer" };
const ref = { apiVersion: "v1", kind: "ConfigMap", namespace, name };

const rules: Record<string, Rule> = {
  overview: listing,
  list: listing,
  events: listing,
  inbox: listing,
  expiry: listing,
  openapi: listing,
  activity: listing,
  activityCsv: listing,
  usage: listing,
  usageCsv: listing,
  queue: listing,
  staleCount: listing,
  bulkActions: listing,
  branches: reading,
  componentBranches: { ...reading, path: () => "/projects/shop/components/source/branches" },
  status: reading,
  history: reading,
  drift: reading,
  env: reading,
  logins: listing,
  planTeardown: reading,
  object: { ...reading, path: () => `${at}/object?${new URLSearchParams(ref)}` },
  compare: { ...reading, path: () => `/comparisons?from=${name}@1&to=${name}` },
  operation: { ...reading, path: () => `/operations/${made.operation}` },
  pipeline: { ...reading, path: () => `/projects/shop/pipeline?branch=main&commit=${made.commit}` },
  bulkAction: { ...reading, path: () => `/bulk-actions/${made.bulk}` },

  logs: { needs: "developer" },
  exec: { needs: "developer", socket: true, path: () => `${at}/exec?workload=absent`, gives: 404 },
  portForward: {
    needs: "developer",
    socket: true,
    path: () => `${at}/port-forward?target=absent&ports=["80"]`,
    gives: 404,
  },
  plan: { needs: "developer", body: { name } },
  deploy: { needs: "developer", body: { project: "shop", branch: "main", digest }, gives: 409 },
  redeploy: { needs: "developer", body: { digest }, gives: 409 },
  clone: { needs: "developer", body: { name: "their-copy", digest }, gives: 409 },
  restart: { needs: "developer", body: ref, gives: 409 },
  run: { needs: "developer", body: { workload: "job/absent" }, gives: 404 },
  cancel: { needs: "developer", gives: 409 },
  test: { needs: "developer", gives: 404 },
  visit: { needs: "developer" },
  shares: { needs: "developer" },
  createShare: { needs: "developer", gives: 409 },
  revokeShare: { needs: "developer", path: () => `${at}/shares/absent`, gives: 404 },
  extend: { needs: "developer" },
  hold: { needs: "developer", body: { reason: "Testing", until: "2001-01-01T00:00:00Z" }, gives: 400 },
  release: { needs: "developer" },
  wake: { needs: "developer", path: () => `${at}/wake?wait=applied` },
  reviewBulk: { needs: "developer", body: { type: "extend", names: ["absent"] }, filtered: true },

  sleep: { needs: "operator", path: () => `${at}/sleep?wait=applied` },
  reset: { needs: "operator", body: { digest }, gives: 409 },
  teardown: { needs: "operator", body: { digest }, gives: 409 },
  startBulk: { needs: "operator", body: { type: "teardown", items: [{ name, stamp: "stale" }] }, gives: 202 },
  stopBulk: { needs: "operator", path: () => `/bulk-actions/${made.bulk}/stop` },
  expiryPass: { needs: "operator", everywhere: true, body: { dryRun: true } },

  approveBrake: { needs: "admin", everywhere: true, body: { digest }, gives: 409 },
  configuration: { needs: "admin", everywhere: true },
  checks: { needs: "admin", everywhere: true },
  tokens: { needs: "admin", filtered: true },
  createToken: { needs: "admin", body: { name: "walk", role: "viewer", projects: ["shop"] } },
  revokeToken: { needs: "admin", path: () => `/tokens/${made.token}`, gives: 204 },
};

let routes: { id: string; method: string; path: string }[];

beforeAll(async () => {
  const { admin } = fixture.team;
  made.commit = project.push("main", note("first"));
  const launched = await admin.json("POST", "/deploys?wait=ready", { name, project: "shop", branch: "main" });
  made.operation = launched.operation.id;
  made.bulk = (await admin.json("POST", "/bulk-actions", { type: "extend", items: [{ name, stamp: "stale" }] })).id;
  const { paths } = await admin.json("GET", "/openapi.json");
  routes = Object.entries<Record<string, any>>(paths)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId: id }]) => ({ id, method: method.toUpperCase(), path })),
    )
    // A delivery and a login's claim have no caller, and prove themselves. Logins belong to people, and to no project.
    .filter(({ id }) => !["webhook", "claimLogin", "approveLogin", "revokeLogin"].includes(id));
});

async function walk(
  account: string,
  check: (rule: Rule, answer: { status: number; text: string }, id: string) => void,
) {
  const caller = await as(account);
  for (const { id, method, path } of routes) {
    const rule = rules[id]!;
    if (id === "revokeToken")
      made.token = (await fixture.team.admin.json("POST", "/tokens", rules.createToken!.body)).id;
    const address = rule.path?.() ?? path.replace("{name}", name).replace("{project}", "shop");
    const { origin, ...headers } = caller.headers as Record<string, string>;
    const response = rule.socket
      ? ((await dialServer(new URL(`${fixture.team.inner}/api/v1${address}`), headers)) as Response)
      : await caller.send(method, address, rule.body);
    let text = "";
    for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += chunk;
      if (id === "events" && text.includes("snapshot")) break;
    }
    check(rule, { status: response.status, text }, id);
  }
}

test("every route of the OpenAPI document has a rule", () => {
  expect(routes.map(({ id }) => id).sort()).toEqual(Object.keys(rules).sort());
});

test.each(["shop", "all"].flatMap((scope) => roles.map((role) => [scope, role] as const)))(
  "in %s, the %s may use exactly the routes of that role",
  (scope, role) =>
    walk(`${scope}-${role}`, ({ needs, everywhere, gives = 200 }, { status, text }, id) => {
      const allowed = roles.indexOf(role) >= roles.indexOf(needs) && (scope === "all" || !everywhere);
      expect.soft(status, `${id}: ${text.slice(0, 300)}`).toBe(allowed ? gives : 403);
      if (!allowed) expect.soft(text, id).toContain('"not-allowed"');
    }),
);

test("the admin of another project finds nothing of this one on any route", () =>
  walk("blog-admin", ({ filtered, everywhere }, { status, text }, id) => {
    expect.soft(status, `${id}: ${text.slice(0, 300)}`).toBe(filtered ? 200 : everywhere ? 403 : 404);
    if (filtered) expect.soft(text, id).not.toMatch(/theirs|\bshop\b/);
  }));

test("an account at the provider opens no route", () =>
  walk("stranger", (_rule, { status }, id) => void expect.soft(status, id).toBe(403)));

describe("two developers of one project", () => {
  const own = "/environments/own";
  let first: string;
  beforeAll(async () => {
    const developer = await as("shop-developer");
    first = project.push("feature", note("first"));
    await developer.json("POST", "/deploys?wait=ready", { name: "own", project: "shop", branch: "feature" });
    project.push("feature", note("second"));
  });

  test("may each deploy the newest commit to the other's environment, also through its preview", async () => {
    const other = await as("second-developer");
    const { commit, digest } = await other.json("POST", "/plans", { name: "own" });
    expect((await other.json("POST", "/deploys?wait=ready", { name: "own", commit, digest })).revision).toBe(2);
    expect((await other.json("GET", own)).owner).toBe("shop-developer@example.com");
  });

  test("may do no more than that to it, however the request is put", async () => {
    const [owner, other] = await Promise.all([as("shop-developer"), as("second-developer")]);
    const requests = [
      { revision: 1 },
      { commit: first },
      { options: { reset: true } },
      { options: { replace: true } },
      { options: { consents: ["ConfigMap/own"] } },
      { options: { images: { web: "other:1" } } },
      { project: "shop", branch: "main" },
      { files: [{ path: "app.yaml", text: note("mine") }] },
      { ttl: "1s" },
      { labels: { team: "other" } },
    ];
    for (const request of requests) {
      const body = { name: "own", digest, ...request };
      const refusal = await other.ask("POST", "/deploys", body);
      expect
        .soft([refusal.status, refusal.body.detail], JSON.stringify(request))
        .toEqual([403, expect.stringContaining("Only its owner (shop-developer@example.com) or an operator of shop")]);
      expect.soft((await owner.ask("POST", "/deploys", body)).body.code, JSON.stringify(request)).toBe("stale-plan");
    }
    const files = [{ path: "app.yaml", text: note("mine") }];
    expect((await other.ask("POST", "/plans", { name: "own", files })).status).toBe(403);
    expect((await other.ask("POST", "/plans", { name: "own", revision: 1 })).status).toBe(200);
    expect((await other.ask("POST", `${own}/redeploy`, { options: { reset: true } })).status).toBe(403);
    const { items } = await other.json("POST", "/bulk-reviews", { type: "teardown", names: ["own"] });
    expect(items).toMatchObject([{ stamp: null, refusal: expect.stringContaining("Only its owner") }]);
  });

  test("may end their own hold and not the other's, and may not pin", async () => {
    const [one, other] = await Promise.all([as("shop-developer"), as("second-developer")]);
    await one.json("POST", `${at}/hold`, { reason: "Testing" });
    expect((await other.ask("POST", `${at}/release`)).status).toBe(403);
    expect((await one.json("POST", `${at}/release`)).hold).toBeNull();
    expect((await one.ask("POST", `${own}/hold`, { reason: "Mine", pin: true })).status).toBe(403);
  });

  test("get nothing by naming a project of their own for another project's environment", async () => {
    const outsider = await as("blog-admin");
    const { status, body } = await outsider.ask("POST", "/deploys", { name: "own", project: "blog", branch: "main" });
    expect([status, body.code]).toEqual([409, "name-taken"]);
    expect(JSON.stringify(body)).not.toMatch(/\bshop\b/);
  });

  test("keep what they own when their address changes, and whoever gets the old address does not", async () => {
    const email = "shop-developer@example.com";
    Object.assign(fixture.accounts, {
      "shop-developer": { email: "renamed@example.com", groups: ["shop-developer"] },
      successor: { email, groups: ["shop-developer"] },
    });
    const [renamed, successor] = await Promise.all(
      ["shop-developer", "successor"].map((each) => fixture.team.signIn(each)),
    );
    expect((await successor!.ask("DELETE", own)).status).toBe(403);
    expect((await renamed!.json("DELETE", `${own}?wait=ready`)).status).toBe("deleted");
  });
});

test("streams, lists, activity and metrics hold only the caller's projects", async () => {
  const { admin, inner, withToken } = fixture.team;
  const { secret } = await admin.json("POST", "/tokens", { name: "blog", role: "viewer", projects: ["blog"] });
  const outsider = withToken(secret);
  const streams = await Promise.all(["/events", "/events?environment=later"].map((path) => listen(outsider, path)));
  await admin.json("POST", "/deploys?wait=ready", {
    name: "later",
    project: "shop",
    branch: "main",
    labels: { hidden: "yes" },
  });
  await admin.json("POST", "/deploys?wait=ready", { name: "post", project: "blog", branch: "main" });
  await eventually(() => expect(streams[0]!.text).toContain('"name":"post"'));
  for (const { text, close } of streams) {
    expect(text).toContain("snapshot");
    expect(text).not.toMatch(/later|theirs/);
    await close();
  }

  expect(await outsider.json("GET", "/environments")).toMatchObject({ total: 1, labelKeys: [] });
  expect((await outsider.json("GET", "/queue?show=all")).totals.all.environments).toBe(1);
  await eventually(async () =>
    expect(await outsider.json("GET", "/activity")).toMatchObject({
      total: 2,
      items: [{ environment: "post" }, { action: "create-token", project: "blog" }],
      projects: ["blog"],
      actors: ["admin"],
    }),
  );
  const metrics = async ({ headers }: typeof admin) => (await fetch(`${inner}/metrics`, { headers })).text();
  expect(await metrics(outsider)).toMatch(/^offshoot_environments{project="blog",status="ready"} 1$/m);
  expect(await metrics(outsider)).not.toMatch(/"shop"|process_cpu/);
  expect(await metrics(admin)).toContain('project="shop"');
});

test("a viewer sees why a rollout failed, but not the evidence, which quotes logs", async () => {
  const pod = { containers: [{ name: "web", image: "web:1", envFrom: [{ secretRef: { name: "absent" } }] }] };
  const text = JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "broken" }, spec: pod });
  const request = { name: "broken", project: "shop", branch: "main", files: [{ path: "pod.json", text }] };
  const { operation } = await fixture.team.admin.json("POST", "/deploys?wait=ready", request);
  const [viewer, developer] = await Promise.all([as("shop-viewer"), as("second-developer")]);
  for (const path of ["/environments/broken", `/operations/${operation.id}`]) {
    const [problem] = (await developer.json("GET", path)).problems;
    expect(problem.evidence).not.toEqual([]);
    expect((await viewer.json("GET", path)).problems).toEqual([{ ...problem, evidence: [] }]);
  }
  const stream = await listen(viewer, "/events?environment=broken");
  await eventually(() => expect(stream.text).toContain('"evidence":[]'));
  expect(stream.text).not.toContain('"evidence":["');
  await stream.close();
});
