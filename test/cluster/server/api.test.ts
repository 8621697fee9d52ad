import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { EnvironmentDetail } from "@/lib/model/environment";
import { ErrorDocument } from "@/lib/model/error-document";
import { Result } from "@/lib/model/request";
import type { Offshoot, Progress } from "@/lib/model/service";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startServer, type TestServer } from "@/test/support/server";
import { gatedWorkload, gather, makeProject, openGate, settings } from "./fixture";

const project = makeProject();
let server: TestServer;
let client: Offshoot;

beforeAll(async () => {
  server = await startServer({ config: project.config });
  client = httpOffshoot({ baseUrl: server.origin, token: server.token });
});
afterAll(async () => {
  await server?.stop();
  project.remove();
});

function newBranch(manifests = settings("hello")) {
  const branch = `fix/${uniqueName()}`;
  project.push(branch, manifests);
  return { project: "shop", branch };
}

const greetingIn = (namespace: string) =>
  kubectl(["get", "configmap", "settings", "-n", namespace, "-o", "jsonpath={.data.greeting}"]);

async function refusal(answer: Promise<Response>) {
  const response = await answer;
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  const document = ErrorDocument.parse(await response.json());
  expect(document.status).toBe(response.status);
  return document;
}

describe.concurrent("operations", () => {
  test("a script launches a branch, finds it by label, redeploys it and tears it down", async () => {
    const target = newBranch();
    const label = uniqueName();
    const launched = await server.api("POST", "/deploys?wait=ready", { ...target, labels: { team: label } });
    expect(launched.status).toBe(200);
    const { environment, namespace, status, operation } = Result.parse(await launched.json());
    expect([status, operation.actor, await greetingIn(namespace)]).toEqual(["ready", "admin", "hello"]);

    await eventually(async () => {
      const path = `/environments?selector=team%3D${label}&q=&status=&sort=&limit=&cursor=`;
      expect(await (await server.api("GET", path)).json()).toMatchObject({ items: [{ name: environment }], total: 1 });
      expect((await client.branches("shop", target.branch)).items).toMatchObject([
        { name: target.branch, environment },
      ]);
    });

    const commit = project.push(target.branch, settings("again"));
    const redeployed = await server.api("POST", `/environments/${environment}/redeploy?wait=applied`);
    expect(await redeployed.json()).toMatchObject({ commit, revision: 2 });
    expect(await greetingIn(namespace)).toBe("again");

    const removed = await server.api("DELETE", `/environments/${environment}?wait=ready`);
    expect(await removed.json()).toMatchObject({ status: "deleted" });
    await expect(kubectl(["get", "namespace", namespace])).rejects.toThrow("NotFound");
  });

  test("a stale digest gives 409 with the new plan and changes nothing; the new digest gives 202", async () => {
    const target = newBranch();
    const stale = await client.plan(target);
    const commit = project.push(target.branch, settings("newer"));
    const { status, code, plan } = await refusal(server.api("POST", "/deploys", { ...target, digest: stale.digest }));
    expect([status, code, plan?.commit]).toEqual([409, "stale-plan", commit]);
    await expect(kubectl(["get", "namespace", stale.namespace])).rejects.toThrow("NotFound");
    await expect(
      client.run({ type: "deploy", request: { ...target, digest: stale.digest } }, { wait: "ready" }),
    ).rejects.toMatchObject({ class: "conflict", code: "stale-plan", plan: { digest: plan!.digest } });

    const accepted = await server.api("POST", "/deploys", { ...target, digest: plan!.digest });
    expect(accepted.status).toBe(202);
    const { id } = await accepted.json();
    expect(accepted.headers.get("location")).toBe(`/api/v1/operations/${id}`);
    await eventually(async () => expect((await client.operation(id)).outcome).toBe("ready"));
    expect(await greetingIn(stale.namespace)).toBe("newer");

    const teardown = server.api("DELETE", `/environments/${stale.environment}`, { digest: stale.digest });
    expect((await refusal(teardown)).code).toBe("stale-plan");
  });

  test("an operation goes on when its caller leaves, and another caller sees it end", async () => {
    const request = newBranch(gatedWorkload);
    const { environment, namespace } = await client.plan(request);
    const [caller, watcher] = [new AbortController(), new AbortController()];
    const watched = gather(client.events(environment, watcher.signal));
    await eventually(() => expect(watched.seen[0]).toMatchObject({ type: "snapshot", state: null }));

    const progress: Progress["type"][] = [];
    const onProgress = ({ type }: Progress) => {
      progress.push(type);
      if (type === "rollout") caller.abort();
    };
    const running = client.run({ type: "deploy", request }, { wait: "ready", signal: caller.signal, onProgress });
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    expect(progress).toEqual(expect.arrayContaining(["step", "plan", "rollout"]));

    await openGate(namespace);
    await eventually(() =>
      expect(watched.seen.at(-1)).toMatchObject({ state: { status: "ready", operations: [{ outcome: "ready" }] } }),
    );
    watcher.abort();
    await watched.ended;

    const { pods, workloads } = EnvironmentDetail.parse(await client.status(environment));
    const log = gather(client.logs(environment, { tail: 5, follow: false }, new AbortController().signal));
    await log.ended;
    expect(log.seen.flat()[0]).toMatchObject({ pod: pods[0]!.name, container: "web" });
    await client.restart(environment, workloads[0]!);
    expect((await client.object(environment, workloads[0]!)).yaml).toContain("restartedAt");
  });

  test("history, comparisons, drift and a teardown's plan can be read", async () => {
    const request = newBranch();
    await client.run({ type: "deploy", request }, { wait: "ready" });
    project.push(request.branch, settings("second"));
    const { environment, namespace } = await client.run({ type: "deploy", request }, { wait: "ready" });
    await kubectl(["patch", "configmap", "settings", "-n", namespace, "-p", '{"data":{"greeting":"by hand"}}']);

    expect((await client.history(environment)).items.map(({ revision }) => revision)).toEqual([2, 1]);
    const { changes } = await client.compare({ from: `${environment}@1`, to: environment });
    expect(changes.flatMap(({ fields }) => fields)).toMatchObject([{ before: "hello", after: "second" }]);
    expect((await client.drift(environment)).items).toMatchObject([{ actual: "by hand" }]);
    expect((await client.planTeardown(environment)).changes).toContainEqual(
      expect.objectContaining({ action: "delete", name: "settings" }),
    );
  });

  test("a request cannot widen what its project allows, or name the server's own files", async () => {
    const name = uniqueName();
    const target = newBranch(
      `apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: ${name}}\n`,
    );
    expect((await refusal(server.api("POST", "/deploys", target))).code).toBe("blocked");
    for (const options of [{ allowKinds: ["ClusterRole"] }, { allowNamespaces: ["default"] }]) {
      expect((await refusal(server.api("POST", "/deploys", { ...target, options }))).fix).toContain("allow");
    }
    await expect(kubectl(["get", "clusterrole", name])).rejects.toThrow("NotFound");
    const paths = server.api("POST", "/plans", { ...target, paths: [project.folder] });
    expect((await refusal(paths)).detail).toBe('There is no field "paths".');
  });
});

describe.concurrent("bad requests", () => {
  test.each([
    ["GET", "/nowhere", undefined, 404, "no route"],
    ["PUT", "/environments/shop", undefined, 405, "Use GET or DELETE"],
    ["PROPFIND", "/environments", undefined, 405, "Use GET"],
    ["GET", "/environments/absent", undefined, 404, "absent"],
    ["GET", "/environments/absent/logs", undefined, 404, "absent"],
    ["GET", "/environments/%E0%A4%A", undefined, 400, "Percent-encode"],
    ["GET", "/operations/absent.1", undefined, 404, "no operation"],
    ["GET", "/operations/..%2Fx", undefined, 404, "no operation"],
    ["GET", "/projects/shoop/branches", undefined, 404, 'Did you mean "shop"'],
    ["GET", "/environments?selecter=a", undefined, 400, 'Did you mean "selector"'],
    ["GET", "/environments?limit=many", undefined, 400, '"limit"'],
    ["GET", "/environments?q=a&q=b", undefined, 400, "twice"],
    ["GET", "/comparisons?from=a", undefined, 400, '"to" is not valid: it is required'],
    ["DELETE", "/environments/shop?dryRun=true", undefined, 400, '"dryRun"'],
    ["POST", "/deploys?wait=forever", {}, 400, "applied"],
    ["POST", "/plans", [], 400, "The body is not valid"],
    ["POST", "/plans", { options: { replce: true } }, 400, 'Did you mean "replace"'],
    ["POST", "/plans", { ttl: "soon" }, 400, "Not a duration"],
  ])("%s %s with %j gives %i, the cause and a fix", async (method, path, body, status, words) => {
    const document = await refusal(server.api(method, path, body));
    expect(`${document.detail} ${document.fix}`).toContain(words);
    expect(document.status).toBe(status);
  });

  const post = (body: BodyInit) =>
    fetch(`${server.origin}/api/v1/plans`, {
      method: "POST",
      headers: { authorization: `Bearer ${server.token}` },
      body,
      duplex: "half",
    } as RequestInit);

  test("broken JSON is refused without being quoted", async () => {
    const document = await refusal(post('{"parameters": {"KEY": hunter2}}'));
    expect(document.code).toBe("bad-json");
    expect(JSON.stringify(document)).not.toContain("hunter2");
  });

  test("a body may have 25 MiB and a byte order mark, and no more, whether or not it declares its length", async () => {
    const json = `\uFEFF${JSON.stringify({ project: "shop", branch: "main" })}`;
    const largest = json + " ".repeat(25 * 2 ** 20 - Buffer.byteLength(json));
    expect(await (await post(largest)).json()).toMatchObject({ branch: "main" });
    for (const body of [`${largest} `, new Blob([largest, " "]).stream()]) {
      expect(await refusal(post(body))).toMatchObject({ status: 413, detail: expect.stringContaining("25 MiB") });
    }
  });
});

// Next is handed it through a private variable, and without it would run on its defaults.
test("the built dashboard runs with next.config.js", async () => {
  const page = await fetch(`${server.origin}/sign-in`);
  expect([page.status, page.headers.get("x-powered-by")]).toEqual([200, null]);
  const withSlash = await fetch(`${server.origin}/go/shop/docs/`, { redirect: "manual" });
  expect(withSlash.headers.get("location")).toContain(encodeURIComponent("/go/shop/docs/"));
});

test("the API's answers have the security headers, and an unknown path under /api gets its error", async () => {
  const { headers } = await server.api("HEAD", "/overview");
  expect(Object.fromEntries(headers)).toMatchObject({
    "cache-control": "no-store",
    "content-type": "application/json",
    "content-security-policy": expect.stringContaining("default-src 'none'"),
    "x-content-type-options": "nosniff",
  });
  const authorization = `Bearer ${server.token}`;
  for (const path of ["/api", "/api/v2/overview"]) {
    expect((await refusal(fetch(server.origin + path, { headers: { authorization } }))).code).toBe("no-route");
  }
});

test("a large answer is compressed for a caller who takes that", async () => {
  const get = (encoding: string) =>
    fetch(`${server.origin}/api/v1/openapi.json`, {
      headers: { authorization: `Bearer ${server.token}`, "accept-encoding": encoding },
    });
  const [packed, plain] = await Promise.all([get("gzip, br"), get("identity")]);
  expect([packed, plain].map(({ headers }) => headers.get("content-encoding"))).toEqual(["gzip", null]);
  expect(await packed.text()).toBe(await plain.text());
});

test("every reference in the OpenAPI document leads to a schema", async () => {
  const text = await (await server.api("GET", "/openapi.json")).text();
  const referenced = [...text.matchAll(/"\$ref":"([^"]*)"/g)].map(([, target]) => target);
  const defined = Object.keys(JSON.parse(text).components.schemas).map((name) => `#/components/schemas/${name}`);
  expect(referenced).toContain("#/components/schemas/DeployRequest");
  expect(referenced.filter((target) => !defined.includes(target!))).toEqual([]);
});
