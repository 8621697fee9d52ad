import { appendFileSync } from "node:fs";
import { request } from "node:http";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { dialServer } from "@/lib/network/websocket";
import { contextFor } from "@/lib/operations/context";
import { openPodSession } from "@/lib/operations/inside/session";
import { openInstallation } from "@/lib/service/installation";
import { object, workload } from "@/test/real-node/environment";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { startServer, type TestServer } from "@/test/support/server";
import { cookieFrom, makeProject, rawRequest } from "./fixture";

// The sandbox's pods are simulated, so that refusal is the sign that a pod was found and allowed. test/lab has real ones.
const project = makeProject();
const [shared, mine, theirs] = [uniqueName("shared"), uniqueName("mine"), uniqueName("theirs")];
let server: TestServer;

const as = (token = server.token) => httpOffshoot({ baseUrl: server.origin, token, dial: dialServer });
const codeOf = (opening: Promise<unknown>) => opening.then(String, ({ code }) => code);
const exec = (target: string, token?: string, name = mine) => codeOf(as(token).exec(name, { workload: target }));
const inShared = (args: string[], input?: object) => kubectl(["-n", shared, ...args], JSON.stringify(input));
const podOf = (app: string) =>
  inShared(["get", "pods", "-l", `app=${app}`, "-o", "jsonpath={.items[0].metadata.name}"]);
const service = (name: string, app: string) =>
  object("v1", "Service", name, { spec: { selector: { app }, ports: [{ port: 80 }] } });

beforeAll(async () => {
  appendFileSync(project.config, `    namespace: ${shared}\n    portForward: false\n`);
  await kubectl(["create", "namespace", shared]);
  server = await startServer({ config: project.config });
  const manifests = {
    [mine]: [workload("Deployment", "web"), service("web", "web"), service("spy", "db")],
    [theirs]: [workload("Deployment", "db")],
  };
  for (const [name, objects] of Object.entries(manifests))
    project.push(name, objects.map((each) => JSON.stringify(each)).join("\n---\n"));
  for (const name of [mine, theirs]) {
    const result = await as().run(
      { type: "deploy", request: { name, project: "shop", branch: name } },
      { wait: "ready" },
    );
    expect(result.status).toBe("ready");
  }
});
afterAll(async () => {
  await server?.stop();
  project.remove();
});

test("only an environment's own pods can be reached, whatever a label or a selector claims", async () => {
  const labels = { app: "forged", "offshoot.dev/environment": mine };
  const spec = { containers: [{ name: "web", image: "nginx:1.27" }] };
  await inShared(["create", "-f", "-"], { apiVersion: "v1", kind: "Pod", metadata: { name: "forged", labels }, spec });
  for (const own of ["web", "deploy/web", "service/web", await podOf("web")])
    expect(await exec(own), own).toBe("simulated-pod");
  for (const other of ["db", "forged", `pod/${await podOf("db")}`, ".."])
    expect(await exec(other), other).toBe("unknown-workload");
  expect(await exec("service/spy")).toBe("no-running-pod");
});

test("it takes a developer of the project, and a project that has not switched it off", async () => {
  const token = async (role: "viewer" | "developer") => (await as().createToken({ name: role, role })).secret;
  expect(await exec("web", await token("developer"))).toBe("simulated-pod");
  expect(await exec("web", await token("viewer"))).toBe("not-allowed");
  expect(await exec("web", "wrong")).toBe("bad-token");
  expect(await codeOf(as().portForward(mine, { target: "web", ports: ["80"] }))).toBe("switched-off");
});

test("neither a page of another origin nor a link can open a session", async () => {
  const url = new URL(`${server.origin}/api/v1/environments/${mine}/exec?workload=web`);
  const cookie = await cookieFrom(server.link);
  for (const origin of ["https://app.example.com", "http://127.0.0.1:1", "null"])
    expect(await ((await dialServer(url, { cookie, origin })) as Response).json()).toMatchObject({
      code: "cross-site",
    });
  expect((await rawRequest(url.href, { cookie })).status).toBe(426);
  const own = await dialServer(url, { cookie, origin: server.origin });
  const said = [];
  if ("frames" in own) for await (const { data } of own.frames) said.push(JSON.parse(String(data)).error.code);
  expect(said).toEqual(["simulated-pod"]);
});

test("an offer to upgrade any other request is passed over", async () => {
  const headers = { authorization: `Bearer ${server.token}`, connection: "upgrade", upgrade: "h2c" };
  const answer = await new Promise<string>((resolve) =>
    request(`${server.origin}/api/v1/tokens`, { method: "POST", headers }, (response) => resolve(text(response))).end(
      JSON.stringify({ name: "offered", role: "viewer" }),
    ),
  );
  expect(JSON.parse(answer).name).toBe("offered");
});

test("a session ends after 30 minutes in which nothing was sent", async () => {
  vi.stubEnv("OFFSHOOT_NAMESPACE", server.namespace);
  const installation = await openInstallation({ config: project.config });
  let [minutes, reads] = [0, 0];
  const clock = { now: () => (reads++, minutes * 60_000) };
  const context = contextFor({ ...installation, clock }, { name: "tester" }, new AbortController().signal);
  const frames = new PassThrough({ objectMode: true });
  const channels = { frames, send: async () => undefined, close: () => void frames.destroy() };
  const session = await openPodSession(context, "exec", mine, async () => ({ channels, detail: "" }));
  const ended = codeOf(session.frames[Symbol.asyncIterator]().next());
  minutes = 29;
  await session.send({ channel: 0, data: Buffer.from("x") });
  [minutes, reads] = [58, 0];
  await eventually(() => expect(reads).toBeGreaterThan(0));
  expect(frames.destroyed).toBe(false);
  minutes = 59;
  expect(await ended).toBe("session-idle");
  await installation.store.activity.flush();
  installation.close();
});

test("a sleeping environment says so", async () => {
  await as().run({ type: "sleep", name: theirs, request: {} }, { wait: "applied" });
  expect(await exec("db", undefined, theirs)).toBe("asleep");
});
