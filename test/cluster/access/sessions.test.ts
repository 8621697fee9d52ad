import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { rawRequest } from "@/test/cluster/server/fixture";
import { cli } from "@/test/support/demo";
import { eventually, kubectl } from "@/test/support/kubectl";
import { listen, note, useTeam } from "./fixture";

const fixture = useTeam();
const { as, control } = fixture;

const makeToken = (request: object) =>
  fixture.team.admin.json("POST", "/tokens", { name: "pipeline", role: "viewer", ...request });

describe.concurrent("an API token", () => {
  test("is printed once by the command line, stored as a hash, and revoked by its name", async () => {
    const { origin, server, withToken } = fixture.team;
    const run = async (env: object, ...args: string[]) =>
      (await promisify(execFile)(process.execPath, [cli, "token", ...args], { env: { ...process.env, ...env } }))
        .stdout;
    const served = { OFFSHOOT_SERVER: origin, OFFSHOOT_TOKEN: server.token };
    const secret = (await run(served, "create", "nightly", "--role", "developer", "--project", "shop")).trim();
    const { rights } = await withToken(secret).json("GET", "/overview");
    expect(rights).toMatchObject({ name: "token:nightly", role: null, projects: { shop: "developer" } });

    const listed = await run(served, "list");
    const stored = atob(
      await kubectl(["get", "secret/offshoot-access", "-n", control, "-o", "jsonpath={.data.access}"]),
    );
    expect(listed).toMatch(/nightly +developer +shop/);
    expect(stored).toContain("nightly");
    expect(listed + stored + server.output.stderr).not.toContain(secret.slice(-32));

    // Straight on the cluster, so this server hears of it only as another server would.
    await run({ OFFSHOOT_NAMESPACE: control }, "revoke", "nightly");
    expect((await withToken(secret).ask("GET", "/overview")).body.code).toBe("bad-token");
  });

  test("takes its streams with it when it is revoked", async () => {
    const { admin, withToken } = fixture.team;
    fixture.project.push("main", note("first"));
    await admin.json("POST", "/deploys?wait=ready", { name: "watched", project: "shop", branch: "main" });
    const { id, secret } = await makeToken({ role: "developer" });
    const paths = ["/events", "/events?environment=watched", "/environments/watched/logs?follow=true"];
    const streams = await Promise.all(paths.map((path) => listen(withToken(secret), path)));
    await admin.json("DELETE", `/tokens/${id}`);
    for (const stream of streams) {
      await stream.ended;
      expect(stream.text).toMatch(/"type":"error".*"code":"bad-token"/);
    }
  });

  test("says that it has expired, also to a stream that is open", async () => {
    const { secret } = await makeToken({ expiresIn: "4s" });
    const caller = fixture.team.withToken(secret);
    const stream = await listen(caller, "/events");
    await stream.ended;
    expect(stream.text).toContain("token-expired");
    expect(await caller.ask("GET", "/overview")).toMatchObject({ status: 401, body: { code: "token-expired" } });
  });

  test("never reaches beyond its maker, and makes no other", async () => {
    const admin = await as("shop-admin");
    const ask = (request: object) => admin.ask("POST", "/tokens", { name: "wider", role: "admin", ...request });
    expect((await ask({})).status).toBe(403);
    expect((await ask({ projects: ["shop", "blog"] })).status).toBe(404);
    expect((await ask({ projects: ["shop"], expiresIn: "400d" })).body.detail).toContain("at most 366d");

    const wide = await makeToken({ role: "admin" });
    expect(JSON.stringify(await admin.json("GET", "/tokens"))).not.toContain(wide.id);
    expect((await admin.ask("DELETE", `/tokens/${wide.id}`)).status).toBe(404);
    const child = await fixture.team.withToken(wide.secret).ask("POST", "/tokens", { name: "child", role: "viewer" });
    expect(child.body.code).toBe("token-from-token");
  });
});

describe.concurrent("a session", () => {
  test("ends at sign-out, also for a copy of its cookie and for its streams", async () => {
    const [leaving, staying] = await Promise.all([fixture.team.signIn("shop-viewer"), as("shop-viewer")]);
    const stream = await listen(leaving, "/events");
    await leaving.signOut();
    expect((await leaving.ask("GET", "/overview")).status).toBe(401);
    await stream.ended;
    expect(stream.text).toContain("not-signed-in");
    expect((await staying.ask("GET", "/overview")).status).toBe(200);
  });

  test.for([
    ["/launch?project=shop", "/launch?project=shop"],
    ["https://example.com/", "/"],
  ])("that starts on the way to %s leads to %s", async ([wanted, page]) => {
    const { landing } = await fixture.team.signIn("shop-viewer", wanted);
    expect(new URL(landing.headers.get("location")!).href).toBe(fixture.team.origin + page);
  });

  test("cannot be used by another site, or by an environment on a neighbouring host", async () => {
    const { origin, inner } = fixture.team;
    const { headers } = await as("shop-admin");
    const write = async (from: string) =>
      JSON.parse((await rawRequest(`${inner}/api/v1/tokens/absent`, { ...headers, origin: from }, "DELETE")).body).code;
    for (const from of ["https://example.com", origin.replace("//", "//shop."), inner, "null"])
      expect(await write(from), from).toBe("cross-site");
    expect(await write(origin)).toBe("no-such-token");
  });

  test("cannot be had through a link, and a forged Host does not move the redirect URI", async () => {
    const { origin, inner, server } = fixture.team;
    await eventually(() => expect(server.output.stdout).toBe(`${origin}/\n`));
    const forged = { host: "example.com", "x-forwarded-host": "example.com" };
    const { oidc } = JSON.parse((await rawRequest(`${inner}/api/auth/providers`, forged)).body);
    expect(oidc.callbackUrl).toBe(`${origin}/api/auth/callback/oidc`);
    const body = new URLSearchParams({ token: "undefined" });
    const answer = await fetch(`${origin}/api/auth/link`, { method: "POST", body, redirect: "manual" });
    expect(answer.headers.getSetCookie()).toEqual([]);
  });
});

test("a server with a provider never deploys into its control namespace, whatever offshoot.yaml allows", async () => {
  const { settings, team } = fixture;
  const { shop } = settings.projects;
  const projects = { inside: { ...shop, namespace: control }, allowed: { ...shop, allow: { namespaces: [control] } } };
  team.configure({ ...settings, projects: { ...settings.projects, ...projects } });
  await eventually(async () => expect((await team.admin.json("GET", "/overview")).projects).toHaveLength(4));
  const text = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "spy", namespace: control } });
  for (const project of Object.keys(projects)) {
    const request = { project, branch: "main", files: [{ path: "spy.json", text }] };
    const { status, body } = await team.admin.ask("POST", "/deploys", request);
    expect([status, body.problems.map(({ code }: any) => code)]).toEqual([
      422,
      expect.arrayContaining(["control-namespace"]),
    ]);
  }
});

test("a role that is taken out of offshoot.yaml ends at once, with its streams", async () => {
  const { settings, team } = fixture;
  const [losing, keeping] = await Promise.all([as("blog-viewer"), as("shop-viewer")]);
  const [lost, kept] = await Promise.all([listen(losing, "/events"), listen(keeping, "/events")]);
  team.configure({ ...settings, projects: { ...settings.projects, blog: { ...settings.projects.blog, roles: {} } } });
  await lost.ended;
  expect(lost.text).toContain("rights-changed");
  expect((await losing.ask("GET", "/environments")).status).toBe(403);
  expect((await keeping.ask("GET", "/environments")).status).toBe(200);
  await kept.close();
});

test("failed sign-ins and tokens get 429, while others at the same address still get in", async () => {
  const { origin, withToken, signIn } = fixture.team;
  const { secret } = await makeToken({});
  const failSignIn = (code: number, headers = {}) =>
    fetch(`${origin}/api/auth/callback/oidc?code=${code}&state=made-up`, { redirect: "manual", headers });
  for (let attempt = 0; attempt < 10; attempt++) await failSignIn(attempt);
  expect((await failSignIn(10)).status).toBe(429);
  const refused = await withToken("wrong").send("GET", "/overview");
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "60"]);

  expect((await failSignIn(11, { "x-forwarded-for": "192.0.2.1" })).status).toBe(302);
  expect((await withToken(secret).ask("GET", "/overview")).status).toBe(200);
  expect((await (await signIn("shop-operator")).ask("GET", "/overview")).status).toBe(200);
});
