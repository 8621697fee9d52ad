import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import { stampsOf } from "@/lib/model/bulk";
import type { DeployRequest } from "@/lib/model/request";
import type { Offshoot } from "@/lib/model/service";
import type { StreamEvent } from "@/lib/model/stream";
import { startSandbox, type Sandbox } from "@/lib/sandbox/sandbox";
import { environmentName } from "@/lib/sources/names";
import { startFaultProxy, type Exchange } from "@/test/support/fault-proxy";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import { startFrontProxy } from "@/test/support/front-proxy";
import { eventually, kubectl } from "@/test/support/kubectl";
import { configMap, secret } from "@/test/support/objects";
import { spawnServer, startServer, type TestServer } from "@/test/support/server";

// The tests share two control planes and one server, and run in order. The server reaches `far` through a proxy.
const folder = mkdtempSync(join(tmpdir(), "offshoot-clusters-"));
const config = join(folder, "offshoot.yaml");
const source = { directory: join(folder, "app") };
const manifest = (greeting: string) => JSON.stringify(configMap("${ENVIRONMENT}", { greeting }));
let near: Sandbox, far: Sandbox, proxy: Awaited<ReturnType<typeof startFaultProxy>>, forge: LocalForge;
let server: TestServer, offshoot: Offshoot;
let link: "up" | "cut" | "silent" = "up";

const env = () => ({
  ...forgeSecrets,
  KUBECONFIG: near.kubeconfig,
  OFFSHOOT_NAMESPACE: "control",
  XDG_CACHE_HOME: join(folder, "cache"),
});
const on = ({ kubeconfig }: Sandbox, line: string, input?: object) =>
  kubectl(["--kubeconfig", kubeconfig, ...line.split(" ")], JSON.stringify(input));
const greetingOf = (cluster: Sandbox, name: string) =>
  on(cluster, `-n review get configmap ${name} --ignore-not-found -o jsonpath={.data.greeting}`);

async function lastKnownOfFar() {
  const stored = await on(near, "-n control get configmap offshoot-last-known-far -o jsonpath={.binaryData.*}");
  return gunzipSync(Buffer.from(stored, "base64")).toString();
}

function configure(projects: object = {}, clusters: object = { far: { kubeconfig: proxy.kubeconfig } }, file = config) {
  const shared = { source, namespace: "review" };
  const inFar = "far" in clusters && {
    far: { ...shared, cluster: "far", copy: ["secret/login"] },
    both: { ...shared, cluster: ["default", "far"] },
    capped: { ...shared, cluster: ["default", "far"], caps: { environments: 1 } },
    shop: forge.project({ poll: "1d", deployOn: "push" }, { namespace: "review", cluster: "far" }),
  };
  const expiry = { brake: { atLeast: 1, share: "1%" } };
  const discover = [{ namespace: "review", groupBy: "preview" }];
  writeFileSync(
    file,
    JSON.stringify({ clusters, discover, expiry, projects: { near: shared, ...inFar, ...projects } }),
  );
}

async function start() {
  server = await startServer({ config, env: env() });
  offshoot = httpOffshoot({ baseUrl: server.origin, token: server.token });
  forge.webhook = `${server.origin}/api/v1/webhooks/shop`;
}

async function setLink(state: typeof link) {
  link = state;
  proxy.resetAll();
  await farIs({ connected: state === "up" });
}

const farIs = (state: object) =>
  eventually(async () => expect((await offshoot.overview()).clusters).toMatchObject([{ name: "default" }, state]));
const deploy = (request: DeployRequest) => offshoot.run({ type: "deploy", request }, { wait: "ready" });
const launch = (project: string, name: string, more: DeployRequest = {}) =>
  deploy({ project, name, branch: name, ...more });
const rowsOf = async (name: string) => (await offshoot.list({ sort: "name" })).items.filter((row) => row.name === name);
const listed = (name: string, rows: object[]) => eventually(async () => expect(await rowsOf(name)).toMatchObject(rows));

function cli(line: string, variables: object = {}) {
  const args = [join(import.meta.dirname, "..", "..", "dist", "cli.js"), ...line.split(" ")];
  const options = { cwd: source.directory, env: { ...process.env, ...env(), ...variables } };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function finished(id: string) {
  return eventually(async () => {
    const action = await offshoot.bulkAction(id);
    expect(action.endedAt).not.toBeNull();
    return action.items;
  });
}

beforeAll(async () => {
  const sandbox = (name: string) => startSandbox({ directory: join(folder, name), throwaway: true });
  near = await sandbox("near");
  far = await sandbox("far");
  const meddle = (exchange: Exchange) => (link === "up" ? exchange.pass() : link === "cut" && exchange.reset());
  proxy = await startFaultProxy(meddle, far.kubeconfig);
  forge = await LocalForge.start("gitlab", { "app.json": manifest("hello") });
  mkdirSync(source.directory);
  writeFileSync(join(source.directory, "app.json"), manifest("hello"));
  for (const [name, cluster] of Object.entries({ near, far })) {
    const items = [
      ...["review", "control"].map((each) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name: each } })),
      secret("login", { from: name }, { metadata: { namespace: "control" } }),
      configMap("theirs", {}, { metadata: { namespace: "review", labels: { preview: "old" } } }),
    ];
    await on(cluster, "create -f -", { apiVersion: "v1", kind: "List", items });
  }
  configure();
  await start();
  await farIs({ connected: true });
});

afterAll(async () => {
  await server?.stop();
  forge?.close();
  await Promise.all([proxy?.stop(), near?.stop(), far?.stop()]);
  rmSync(folder, { recursive: true, force: true });
});

test("an environment, its record and its copies are in its project's cluster, and the activity in default", async () => {
  const { operation, cluster } = await launch("far", "one");
  await launch("near", "home");
  expect([cluster, await greetingOf(far, "one"), await greetingOf(near, "one")]).toEqual(["far", "hello", ""]);
  expect(atob(await on(far, "-n review get secret login -o jsonpath={.data.from}"))).toBe("far");
  expect(await offshoot.operation(operation.id)).toMatchObject({ environment: "one" });
  expect(await offshoot.status("one")).toMatchObject({ cluster: "far", status: "ready" });
  expect((await offshoot.compare({ from: "one@far@1", to: "home" })).to.environment).toBe("home");
  await listed("one", [{ cluster: "far" }]);
  expect((await offshoot.list({ cluster: "default" })).items.map(({ name }) => name)).not.toContain("one");
  expect((await offshoot.activity({ cluster: "far" })).items).toMatchObject([{ environment: "one", cluster: "far" }]);
  expect(await on(far, "-n control get configmap -o name")).not.toContain("activity");
});

test("the command line agrees with the server: through it, with its file, and straight on the cluster", async () => {
  const served = { OFFSHOOT_SERVER: server.origin, OFFSHOOT_TOKEN: server.token };
  const straight = `--config ${config} --kubeconfig ${far.kubeconfig}`;
  for (const { stdout } of [
    await cli("list --cluster far", served),
    await cli(`list --cluster far --config ${config}`),
    await cli(`list ${straight}`),
  ]) {
    expect(stdout).toMatch(/^one +far +ready/m);
    expect(stdout).not.toContain("home");
  }
  expect((await cli("list --group-by cluster", served)).stdout).toMatch(/^default \(\d\)[^]*^home [^]*^far \(\d\)/m);
  expect((await cli(`deploy two -p far -b two --config ${config}`)).code).toBe(0);
  expect(await greetingOf(far, "two")).toBe("hello");
  expect((await cli(`deploy three -p near -b three ${straight}`)).stderr).toContain("near launches in default");
  expect((await cli(`teardown two --yes --kubeconfig ${far.kubeconfig}`)).code).toBe(0);
  expect(await offshoot.status("two")).toMatchObject({ status: "deleted", cluster: "far" });
  await eventually(async () =>
    expect((await offshoot.activity({ environment: "two" })).items[0]).toMatchObject({ action: "teardown" }),
  );
});

test("a launch chooses among the project's clusters, and a name, a cap and a clone hold across them", async () => {
  await expect(launch("near", "stray", { cluster: "far" })).rejects.toMatchObject({ code: "other-cluster" });
  await expect(launch("both", "stray", { cluster: "mars" })).rejects.toMatchObject({ code: "unknown-cluster" });
  await launch("both", "chosen", { cluster: "far" });
  await listed("chosen", [{ cluster: "far" }]);
  expect(await launch("both", "chosen")).toMatchObject({ cluster: "far", launch: false });
  await expect(launch("both", "chosen", { cluster: "default" })).rejects.toMatchObject({ class: "conflict" });
  expect(await deploy({ name: "twin", cloneFrom: "chosen" })).toMatchObject({ cluster: "far", status: "ready" });

  const winners = async (launches: Promise<unknown>[]) =>
    (await Promise.allSettled(launches)).filter(({ status }) => status === "fulfilled");
  const clusters = ["default", "far"];
  expect(await winners(clusters.map((cluster) => launch("both", "raced", { cluster })))).toHaveLength(1);
  expect((await greetingOf(near, "raced")) + (await greetingOf(far, "raced"))).toBe("hello");
  expect(await winners(clusters.map((cluster) => launch("capped", `cap-${cluster}`, { cluster })))).toHaveLength(1);
});

test("two of one name are both listed, an action must say which, and a bulk action takes both", async () => {
  for (const { kubeconfig } of [near, far])
    expect((await cli(`deploy dup -f app.json -n review --kubeconfig ${kubeconfig}`)).code).toBe(0);
  const both = ["default", "far"].map((cluster) => ({ cluster, ambiguous: true }));
  await listed("dup", both);
  await listed("old.review", both);
  for (const name of ["dup", "old.review"])
    expect(await (await server.api("DELETE", `/environments/${name}`)).json()).toMatchObject({
      code: "ambiguous-name",
    });
  const held = await server.api("POST", "/environments/dup/hold?cluster=far", { reason: "Testing" });
  expect(held.status).toBe(200);
  expect((await offshoot.status("dup@far")).hold).toBeDefined();
  expect((await offshoot.status("dup@default")).hold).toBeUndefined();
  await offshoot.release("dup@far");

  const names = await eventually(async () => {
    const { selectable } = await offshoot.queue({ show: "all", q: "dup" });
    expect(selectable.toSorted()).toEqual(["dup@default", "dup@far"]);
    return [...selectable, "old.review@far"];
  });
  const { items } = await offshoot.reviewBulk({ type: "teardown", names });
  const { id } = await offshoot.startBulk({ type: "teardown", items: stampsOf(items) });
  expect((await finished(id)).map(({ state }) => state)).toEqual(["done", "done", "done"]);
  await listed("dup", []);
  await listed("old.review", [{ cluster: "default" }]);
});

test("what somebody may not see in another cluster reads as missing, and its name as taken", async () => {
  const { secret: token } = await offshoot.createToken({ name: "near", role: "operator", projects: ["near"] });
  const limited = httpOffshoot({ baseUrl: server.origin, token });
  for (const name of ["one", "one@far"])
    await expect(limited.status(name)).rejects.toMatchObject({ code: "no-such-environment" });
  expect((await limited.list({ cluster: "far" })).items).toEqual([]);
  for (const cluster of [undefined, "default"])
    await expect(limited.plan({ project: "near", name: "one", branch: "one", cluster })).rejects.toMatchObject({
      code: "name-taken",
    });
  const bulk = limited.startBulk({ type: "teardown", items: [{ name: "one", cluster: "far", stamp: "any" }] });
  await expect(bulk).rejects.toMatchObject({ code: "no-such-environment" });
});

test("the brakes of two clusters show as one, and one approval lifts both", async () => {
  for (const project of ["near", "far"]) await launch(project, `brief-${project}`, { ttl: "1s" });
  const digest = await eventually(async () => {
    const { brake } = await offshoot.expiry();
    expect(brake?.items).toMatchObject([{ cluster: "default" }, { name: "brief-far", cluster: "far" }]);
    return brake!.digest;
  });
  await offshoot.approveBrake(digest);
  for (const name of ["brief-near", "brief-far"]) await listed(name, []);
});

test("a stream that was opened before the launch follows it to its cluster", async ({ signal }) => {
  const stream = offshoot.events("awaited", signal)[Symbol.asyncIterator]();
  expect((await stream.next()).value).toMatchObject({ type: "snapshot", state: null });
  await launch("far", "awaited");
  let event: StreamEvent;
  do event = (await stream.next()).value;
  while (!("state" in event) || event.state?.status !== "ready");
  expect(event.state.cluster).toBe("far");
  await stream.return?.();
});

test("a second server reaches both clusters at one address, and goes on in each while it has lost the other", async ({
  onTestFinished,
}) => {
  const front = await startFrontProxy(folder, { near: near.kubeconfig, far: far.kubeconfig });
  const file = join(folder, "front.yaml");
  const prices = { currency: "USD", coreHour: 1, memoryGiBHour: 1, storageGiBMonth: 1 };
  configure({}, { far: { kubeconfig: front.kubeconfigOf("far"), prices } }, file);
  const other = await startServer({ config: file, env: { ...env(), KUBECONFIG: front.kubeconfigOf("near") } });
  onTestFinished(() => other.stop().then(front.stop));
  const second = httpOffshoot({ baseUrl: other.origin, token: other.token });
  const launchThere = (project: string, name: string) =>
    second.run({ type: "deploy", request: { project, name, branch: name } }, { wait: "ready" });
  const connected = (...states: boolean[]) =>
    eventually(async () => expect((await second.overview()).clusters?.map((each) => each.connected)).toEqual(states));
  await connected(true, true);
  await eventually(async () => expect((await second.queue({})).totals.all.unpriced).toEqual(["default"]));

  const asPerson = async (name: string) =>
    (await cli(`list --config ${file} --kubeconfig ${front.kubeconfigOf(name, "person")}`)).stdout;
  expect(await asPerson("near")).toMatch(/^home +default /m);
  // As before any server has left its name there.
  await on(far, "-n control delete configmap offshoot-cluster");
  expect(await asPerson("far")).toSatisfy((list: string) => /^one +far /m.test(list) && !list.includes("home"));

  front.cutOff("far");
  await connected(true, false);
  await launch("far", "unseen");
  await eventually(async () => expect(await lastKnownOfFar()).toContain("unseen"));
  await on(near, "-n control delete configmap offshoot-launches");
  await expect(launchThere("near", "unseen")).rejects.toMatchObject({ code: "cluster-unavailable" });

  front.cutOff("near");
  await connected(false, true);
  expect(await launchThere("far", "alone")).toMatchObject({ cluster: "far", status: "ready" });
  await second.run({ type: "teardown", name: "alone", request: {} }, { wait: "ready" });
  expect((await second.list({ q: "home" })).items).toMatchObject([{ lastKnown: true }]);
  expect((await second.queue({ show: "all", cluster: "default" })).selectable).toEqual([]);
  expect((await second.usage({})).clusters).toMatchObject([{ totals: "lastKnown" }, { totals: "current" }]);
  await expect(launchThere("near", "never")).rejects.toMatchObject({ code: "cluster-unavailable" });
  await expect(launchThere("far", "home")).rejects.toMatchObject({ code: "cluster-unavailable" });
  await expect(second.activity({})).rejects.toMatchObject({ class: "unavailable" });
  front.cutOff();
  await eventually(async () => expect((await offshoot.activity({ environment: "alone" })).items).toHaveLength(2));
});

test("what is in a cluster that is down stays as last known, also over a restart, and a push waits for it", async () => {
  const { environment } = await deploy({ project: "shop", branch: forge.push("topic").branch });
  await listed(environment, [{ status: "ready" }]);
  const { items } = await offshoot.reviewBulk({ type: "redeploy", names: ["one", "home"] });
  // The project moves, so only what is known of `far` keeps its names from being launched again.
  const shop = forge.project({ poll: "1d", deployOn: "push" }, { namespace: "review" });
  configure({ far: { source, namespace: "review" }, shop });
  await eventually(async () => {
    expect((await offshoot.overview()).projects.find(({ name }) => name === "far")?.clusters).toBeUndefined();
    expect(await lastKnownOfFar()).toContain(environment);
  });
  expect(await launch("far", "one")).toMatchObject({ cluster: "far", launch: false });

  async function expectKept(fresh: string) {
    expect(await rowsOf("one")).toMatchObject([{ cluster: "far", lastKnown: true }]);
    expect((await server.api("DELETE", "/environments/one")).status).toBe(503);
    await expect(launch("far", "one")).rejects.toMatchObject({ code: "cluster-unavailable" });
    await expect(launch("both", "one", { cluster: "default" })).rejects.toMatchObject({ class: "unavailable" });
    const queue = await offshoot.queue({ show: "all", cluster: "far" });
    expect(queue.items.map(({ name }) => name)).toContain("one");
    expect([queue.selectable, queue.totals.stale.environments]).toEqual([[], 0]);
    expect(await launch("far", fresh)).toMatchObject({ cluster: "default", status: "ready" });
    const { id } = await (await forge.deliver(forge.push("topic", { "app.json": manifest(fresh) }))).json();
    await eventually(async () => {
      const item = (await offshoot.inbox()).items.find((each) => each.id === id);
      expect(item).toMatchObject({ outcome: "failed", detail: expect.stringContaining("far is unavailable") });
    });
    expect(await greetingOf(near, environment)).toBe("");
  }

  await setLink("cut");
  await expectKept("during");
  const { id } = await offshoot.startBulk({ type: "redeploy", items: stampsOf(items) });
  expect(await finished(id)).toMatchObject([{ state: "failed" }, { state: "done" }]);
  expect(await cli(`list --config ${config}`)).toMatchObject({
    stdout: expect.stringMatching(/^one +far +\w+ \(last known\)/m),
    stderr: expect.stringContaining("far is unavailable"),
  });
  expect((await cli(`teardown one --yes --ignore-not-found --config ${config}`)).code).toBe(2);

  await server.stop();
  link = "silent";
  await start();
  expect((await fetch(`${server.origin}/readyz`)).status).toBe(200);
  await expectKept("after");

  await setLink("up");
  await eventually(async () => expect(await greetingOf(far, environment)).toBe("after"));
  expect((await rowsOf("one"))[0]?.lastKnown).toBeUndefined();
});

test("a leftover is found and recovered in its own cluster, by a launch that names none and in bulk", async () => {
  for (const name of ["lost", "lost-too"]) await launch("both", name, { cluster: "far" });
  await on(far, "-n control delete configmap offshoot-env-lost offshoot-env-lost-too");
  for (const name of ["lost", "lost-too"]) await listed(name, []);
  await expect(offshoot.status("lost")).rejects.toMatchObject({ fix: expect.stringContaining("recover lost@far") });
  expect(await launch("both", "lost")).toMatchObject({ cluster: "far", recovers: true });
  const { items } = await offshoot.reviewBulk({ type: "recover", names: ["leftover_lost-too"] });
  const { id } = await offshoot.startBulk({ type: "recover", items: stampsOf(items) });
  expect(await finished(id)).toMatchObject([{ cluster: "far", state: "done" }]);
  for (const name of ["lost", "lost-too"]) await listed(name, [{ cluster: "far" }]);
});

test("a webhook's launch takes back a leftover in its project's second cluster", async () => {
  const place = { namespace: "review", cluster: ["default", "far"] };
  configure({ shop: forge.project({ poll: "1d", deployOn: "push", launch: "merge-requests" }, place) });
  await eventually(async () => {
    expect((await offshoot.overview()).projects.find(({ name }) => name === "shop")?.clusters).toHaveLength(2);
  });
  const { environment } = await deploy({ project: "shop", branch: forge.push("strayed").branch, cluster: "far" });
  await listed(environment, [{ cluster: "far" }]);
  await on(far, `-n control delete configmap offshoot-env-${environment}`);
  await listed(environment, []);
  // A branch that has had an environment is launched again only for a new commit.
  forge.push("strayed", { "notes.txt": "new" });
  await forge.deliver(forge.open("strayed"));
  await listed(environment, [{ cluster: "far", status: "ready" }]);
  expect(await greetingOf(near, environment)).toBe("");
});

test("what a webhook launches says that it is the request's author's, for its recovery", async () => {
  await forge.deliver(forge.open(forge.push("authored").branch, { author: "writer" }));
  const name = environmentName({ name: "shop" }, "authored");
  await listed(name, [{ status: "ready", owner: "writer" }]);
  const { metadata } = JSON.parse(await on(near, `-n review get configmap ${name} -o json`));
  expect(JSON.parse(metadata.annotations["offshoot.dev/provenance"]).owner).toMatchObject({ owner: "writer" });
});

test("two names for one cluster are refused, whether or not their addresses differ", async () => {
  const twice = join(folder, "twice.yaml");
  configure({}, { again: { kubeconfig: near.kubeconfig } }, twice);
  const refused = spawnServer({ config: twice, env: env() });
  expect([await refused.exited, refused.output.stderr]).toEqual([2, expect.stringContaining("the same cluster")]);

  configure({}, { far: { kubeconfig: proxy.kubeconfig }, direct: { kubeconfig: far.kubeconfig } });
  await eventually(async () => {
    const [, , direct] = (await offshoot.overview()).clusters ?? [];
    expect(direct).toMatchObject({ connected: false, message: "direct and far are the same cluster." });
  });
  expect(await rowsOf("one")).toHaveLength(1);
});

test("a cluster that leaves the file is forgotten, and keeps all that it has", async () => {
  configure({}, {});
  await listed("one", []);
  await eventually(async () => expect(await offshoot.overview()).not.toHaveProperty("clusters"));
  expect((await rowsOf("home"))[0]).not.toHaveProperty("cluster");
  await expect(offshoot.status("one")).rejects.toMatchObject({ code: "no-such-environment" });
  expect((await cli(`status one --kubeconfig ${far.kubeconfig}`)).stdout).toContain("ready");
});
