import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { userCodeOf } from "@/lib/access/device-code";
import { gateCheckToken } from "@/lib/access/gate-pass";
import { httpRoutes } from "@/lib/model/routes";
import { workload } from "@/test/real-node/environment";
import { makeProject } from "@/test/cluster/server/fixture";
import { startFaultProxy } from "@/test/support/fault-proxy";
import { askRaw, forwardedHeaders, ingressFor, TRAEFIK_GATE } from "@/test/support/gate";
import { client } from "@/test/support/identity/local-provider";
import { startTeam, type Team } from "@/test/support/identity/team";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { spawnServer } from "@/test/support/server";

const project = makeProject();
const control = uniqueName("gate");
const domain = `${control}.example.com`;
const names = ["one", "two", "open", "pr-1", "pr-12", "slow", "bare"].map((name) => `${control}-${name}`);
const [one, two, open, left, right, slow, bare] = names;
const urlOf = (name = one) => `https://${name}.${domain}`;
const page = { accept: "text/html" };
const source = { source: { git: join(project.folder, "shop") }, manifests: "deploy", ttl: "1d" };
const shop = { ...source, url: urlOf("${ENVIRONMENT}"), publicPaths: ["/hooks"] };
const settings = (viewers: string[]) => ({
  gate: TRAEFIK_GATE,
  projects: {
    shop: { ...shop, roles: { viewer: { groups: viewers } } },
    anywhere: { ...shop, allow: { hosts: ["*"] } },
    blog: { ...shop, access: "public" },
    paths: { ...source, url: `${urlOf("common")}/\${ENVIRONMENT}` },
  },
});

let team: Team;
let proxy: Awaited<ReturnType<typeof startFaultProxy>>;
/** A second server, which reaches the cluster through the proxy. */
let second: ReturnType<typeof spawnServer>;
let secondOrigin: string;
let isAway = false;

const manifests = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join("\n---\n");
const ask = (address: string, headers: object = {}, origin = team.inner, method = "GET") =>
  askRaw(origin, "/gate", { ...forwardedHeaders(address, method), ...headers });
const statusOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
const share = (name = one, body = {}) => team.admin.json("POST", `/environments/${name}/shares`, body);
const bearing = ({ token }: { token: string }) => ({ "x-offshoot-token": token });
const rowOf = (name = one) => team.admin.json("GET", `/environments/${name}`);

/** A server answers for an environment only once its index has the record as it is now. */
async function untilSecondHasSeen(name = one) {
  const headers = { authorization: `Bearer ${second.token}` };
  expect((await fetch(`${secondOrigin}/api/v1/environments/${name}`, { headers })).status).toBe(200);
}

/** Signs in, and goes as far as the application's address with its code. */
async function enter(account: string, address = `${urlOf()}/`) {
  const session = await team.signIn(account);
  const { location } = (await ask(address, page)).headers;
  const entered = await askRaw(team.inner, location!.slice(team.origin.length), session.headers);
  return { ...session, entered, coded: entered.headers.location! };
}

beforeAll(async () => {
  const groups = (name: string) => ({ email: `${name}@example.com`, groups: [name, "unrelated"] });
  const accounts = { qa: groups("qa"), support: groups("support"), outsider: groups("outsider") };
  team = await startTeam({
    accounts,
    settings: () => settings(["qa", "support"]),
    env: { OFFSHOOT_NAMESPACE: control },
  });
  proxy = await startFaultProxy((exchange) => (isAway ? exchange.reset() : exchange.pass()));
  const env = { OFFSHOOT_NAMESPACE: control, OFFSHOOT_URL: team.origin, KUBECONFIG: proxy.kubeconfig };
  second = spawnServer({
    config: team.config,
    env: { ...env, CLIENT_SECRET: client.secret, OFFSHOOT_LOG_LEVEL: "info" },
  });
  const web = workload("Deployment", "web");
  project.push("main", manifests(web, ingressFor(["${HOST}", "/"], ["api.${HOST}", "/v1"])));
  project.push("paths", manifests(ingressFor(["${HOST}", "/${ENVIRONMENT}"])));
  const launch = (name: string | undefined, project: string, branch = "main") =>
    team.admin.json("POST", "/deploys?wait=ready", { name, project, branch });
  await Promise.all([launch(one, "shop"), launch(two, "shop"), launch(open, "blog")]);
  for (const name of [left, right]) await launch(name, "paths", "paths");
  const port = await eventually(() => /"port":(\d+).*The server started/.exec(second.output.stderr)![1]);
  secondOrigin = `http://127.0.0.1:${port}`;
  await untilSecondHasSeen(right);
});

afterAll(async () => {
  second?.child.kill();
  await Promise.all([team?.stop(), second?.exited]);
  await proxy?.stop();
  project.remove();
  await kubectl(["delete", "namespace", control, ...names, "--ignore-not-found", "--wait=false"]);
});

test("a stranger or one of Offshoot's checks wakes nothing and is no use, and a guest's many requests are one write", async () => {
  const guest = bearing(await share(two));
  const { id, expiresAt } = await team.admin
    .json("POST", `/environments/${two}/sleep?wait=ready`)
    .then(() => rowOf(two));
  const key = await kubectl(["-n", control, "get", "secret", "offshoot-keys", "-o", "jsonpath={.data.checksum}"]);
  const check = bearing({ token: await gateCheckToken(key, { id }, Date.now()) });
  expect([await statusOf(urlOf(two), check), await statusOf(urlOf(one), check)]).toEqual([200, 401]);
  expect([await statusOf(urlOf(two)), await statusOf(urlOf(two), page)]).toEqual([401, 302]);
  // This is a round trip to the cluster, after anything that those requests would have started.
  await share(two);
  expect(await rowOf(two)).toMatchObject({ status: "sleeping" });
  expect(await rowOf(two)).not.toHaveProperty("openedAt");

  await untilSecondHasSeen(two);
  const [browser, script] = await Promise.all([
    ask(urlOf(two), { ...guest, ...page }),
    ask(urlOf(two), guest, secondOrigin),
  ]);
  expect(browser).toMatchObject({
    status: 503,
    headers: { "retry-after": "5" },
    body: expect.stringContaining("waking"),
  });
  expect([script.status, script.headers.location]).toEqual([307, `${urlOf(two)}/`]);
  const woken = await rowOf(two);
  expect(woken.operations.filter(({ type }: any) => type === "wake")).toMatchObject([
    { actor: expect.stringMatching(/^guest:/) },
  ]);
  expect(woken.expiresAt > expiresAt).toBe(true);
  for (const origin of Array(10).fill([team.inner, secondOrigin]).flat())
    expect(await statusOf(urlOf(two), guest, origin)).toBe(200);
  await share(two);
  expect((await rowOf(two)).openedAt).toBe(woken.openedAt);
  const { items } = await team.admin.json("GET", "/queue?show=all");
  expect(items.find(({ name }: any) => name === two).openedAt).toEqual(expect.any(String));
});

test("a code works once, on any server, and its cookie only at that host", async () => {
  const address = `${urlOf()}/cart?item=a%2Fb+c`;
  const { coded } = await enter("qa", address);
  expect((await ask(coded.replace(one!, two!), page)).cookie).toBe("");
  const taken = await ask(coded, page, secondOrigin);
  expect(taken.headers).toMatchObject({
    location: address,
    "set-cookie": [expect.stringMatching(/^__Host-.*HttpOnly/)],
  });
  for (const origin of [team.inner, secondOrigin]) expect((await ask(coded, page, origin)).cookie).toBe("");

  const { cookie } = taken;
  const value = cookie.split("=")[1]!;
  expect(await statusOf(address, { cookie })).toBe(200);
  expect(await statusOf(address, { cookie, origin: urlOf(two) })).toBe(401);
  expect(await statusOf(`https://api.${one}.${domain}/v1`, { cookie })).toBe(401);
  expect(await statusOf(urlOf(two), { cookie: cookie.replace(one!, two!) })).toBe(401);
  expect(await statusOf(address, bearing({ token: value }))).toBe(401);
  expect((await team.withToken(value).ask("GET", "/overview")).status).toBe(401);
});

test("signing out, and losing the role, end access on every server", async () => {
  const [qa, support] = [await enter("qa"), await enter("support")];
  const [first, other] = [{ cookie: (await ask(qa.coded)).cookie }, { cookie: (await ask(support.coded)).cookie }];
  await qa.signOut();
  await eventually(async () => expect(await statusOf(urlOf(), first, secondOrigin)).toBe(401));
  expect(await statusOf(urlOf(), other, secondOrigin)).toBe(200);
  team.configure(settings(["qa"]));
  await eventually(async () => expect(await statusOf(urlOf(), other, secondOrigin)).toBe(401));
});

test("somebody without a role gets no code, and nobody gets one for another host", async () => {
  expect((await enter("outsider")).entered).toMatchObject({ status: 403, body: expect.stringContaining("no access") });
  const { headers } = await team.signIn("qa");
  for (const rd of ["https://elsewhere.example.com/", `${urlOf()}@elsewhere.example.com/`, "//elsewhere", ""])
    expect((await askRaw(team.inner, `/enter?${new URLSearchParams({ rd })}`, headers)).status, rd).toBe(403);
  expect(await statusOf(urlOf("unknown"))).toBe(403);
});

test("a share opens one environment until it expires or is revoked, and an API token or a login opens none", async () => {
  const [made, brief] = [await share(one, { note: "Demo" }), await share(one, { for: "1ms" })];
  const { cookie } = await ask(made.link);
  expect([await statusOf(urlOf(), bearing(made)), await statusOf(urlOf(), { cookie })]).toEqual([200, 200]);
  expect([await statusOf(urlOf(two), bearing(made)), await statusOf(urlOf(), bearing(brief))]).toEqual([401, 401]);
  expect((await team.withToken(made.token).ask("GET", "/overview")).status).toBe(401);
  // The code behind a public address would get to see it.
  expect([await statusOf(urlOf(open), bearing(made)), await statusOf(`${urlOf(two)}/hooks`, bearing(made))]).toEqual([
    401, 401,
  ]);
  const { token, link, environment, ...listed } = made;
  expect(await team.admin.json("GET", `/environments/${one}/shares`)).toEqual({ items: [listed] });
  expect(await kubectl(["-n", control, "get", "configmaps", "-o", "json"])).not.toContain(token);
  expect((await team.admin.ask("POST", `/environments/${one}/shares`, { for: "31d" })).status).toBe(400);

  await team.admin.json("DELETE", `/environments/${one}/shares/${made.id}`);
  const after = [ask(urlOf(), bearing(made)), ask(urlOf(), { cookie }), ask(link)];
  expect((await Promise.all(after)).map(({ status }) => status)).toEqual([401, 403, 403]);
  await eventually(async () => {
    const { items } = await team.admin.json("GET", `/activity?environment=${one}&q=Demo`);
    expect(items.map(({ action }: any) => action)).toEqual(["revoke-share", "share"]);
  });

  const { secret } = await team.admin.json("POST", "/tokens", { name: "ci", role: "admin" });
  expect(await statusOf(urlOf(open))).toBe(200);
  const claim = { deviceCode: randomBytes(32).toString("hex"), device: "laptop" };
  await (await team.signIn("qa")).json("POST", "/logins", { code: userCodeOf(claim.deviceCode) });
  const login: string = await eventually(
    async () => (await team.admin.json("POST", httpRoutes.claimLogin.path, claim)).login.token,
  );
  expect((await team.withToken(login).ask("GET", "/overview")).status).toBe(200);
  for (const headers of [secret, login].flatMap((token) => [bearing({ token }), { authorization: `Bearer ${token}` }]))
    expect([await statusOf(urlOf(), headers), await statusOf(urlOf(open), headers)]).toEqual([403, 403]);
});

test("anybody gets to a public path and below it, and a preflight only from another of the environment's hosts", async () => {
  const paths = ["/hooks", "/hooks/a?b", "/hooks-admin", "/hooks/../admin", "/admin?/hooks"];
  expect(await Promise.all(paths.map((path) => statusOf(urlOf() + path)))).toEqual([200, 200, 401, 401, 401]);
  const api = `https://api.${one}.${domain}`;
  const preflight = (origin: string, method = "OPTIONS") =>
    statusOf(`${api}/v1`, { origin, "access-control-request-method": "PUT" }, team.inner, method);
  const answers = [preflight(urlOf()), preflight(urlOf(two)), preflight(api), preflight(urlOf(), "GET")];
  expect(await Promise.all(answers)).toEqual([200, 401, 401, 401]);
});

test("on a host that environments share, a guest gets only to the paths of their own", async () => {
  const guest = bearing(await share(left));
  const paths = [`/${left}/a`, `/${right}/a`, `/${left}/../${right}`, "/"];
  expect(await Promise.all(paths.map((path) => statusOf(urlOf("common") + path, guest)))).toEqual([200, 401, 401, 401]);
  const other = bearing(await share(right));
  expect(await Promise.all(paths.map((path) => statusOf(urlOf("common") + path, other)))).toEqual([401, 200, 401, 401]);
});

test("a rule without a host opens at the environment's own address, and at no other", async () => {
  project.push("bare", manifests(ingressFor(["", "/"])));
  await team.admin.json("POST", "/deploys?wait=ready", { name: bare, project: "anywhere", branch: "bare" });
  const guest = bearing(await share(bare));
  expect([await statusOf(urlOf(bare), guest), await statusOf(urlOf("unknown"), guest)]).toEqual([200, 403]);
});

test("an application's own Authorization header, large cookies and long query are no obstacle", async () => {
  const own = { authorization: "Bearer the-apps-own", cookie: `session=${"x".repeat(24_000)}` };
  expect(await statusOf(`${urlOf()}/?q=${"y".repeat(8000)}`, { ...own, ...bearing(await share()) })).toBe(200);
});

test("while it starts, a browser waits and its own pods get to a public path", async () => {
  const stuck = workload("Deployment", "api", {}, { schedulingGates: [{ name: "example.com/held" }] });
  project.push("stuck", manifests(workload("Deployment", "web"), stuck, ingressFor(["${HOST}", "/"])));
  await team.admin.json("POST", "/deploys?wait=applied", { name: slow, project: "shop", branch: "stuck" });
  await eventually(async () => expect((await rowOf(slow)).pods.some(({ ready }: any) => ready)).toBe(true));
  await eventually(async () => expect(await statusOf(`${urlOf(slow)}/hooks`)).toBe(200));
  expect((await ask(`${urlOf(slow)}/hooks`, page)).headers["x-offshoot-gate"]).toBe("waking");
});

test("a viewer's Open leads to the address of one that sleeps, where the gate wakes it", async () => {
  await team.admin.json("POST", `/environments/${two}/sleep?wait=ready`);
  const opened = await askRaw(team.inner, `/go/${two}/cart`, (await team.signIn("qa")).headers);
  expect(opened.headers.location).toBe(`${urlOf(two)}/cart`);
});

test("nginx gets only statuses that it understands, and Envoy is judged by its own host and path", async () => {
  const made = await share();
  const host = `${one}.${domain}`;
  const nginx = (url: string, headers = {}) =>
    askRaw(team.inner, `/gate?host=${host}`, { "x-original-url": url, ...headers });
  expect([(await nginx(urlOf(), page)).status, (await nginx(urlOf())).status]).toEqual([401, 403]);
  const { status, cookie } = await nginx(made.link, page);
  expect([status, (await nginx(urlOf(), { cookie })).status]).toEqual([401, 200]);
  const onward = await askRaw(team.inner, `/enter?${new URLSearchParams({ rd: made.link })}`, {});
  expect(onward.headers.location).toBe(`${urlOf()}/`);

  const envoy = async (path: string, headers = {}) =>
    (await askRaw(team.inner, `/gate${path}`, { host, origin: urlOf(), ...headers }, "POST")).status;
  const forged = forwardedHeaders(`${urlOf()}/hooks`);
  expect([await envoy("/hooks"), await envoy("/a", forged), await envoy("/a", { cookie })]).toEqual([200, 401, 200]);
});

test("it goes on admitting, refusing and signing in while the API server is away", async () => {
  const guest = bearing(await share());
  await eventually(async () => expect(await statusOf(urlOf(), guest, secondOrigin)).toBe(200));
  isAway = true;
  proxy.resetAll();
  await eventually(async () => expect((await fetch(`${secondOrigin}/readyz`)).status).toBe(503));
  const { coded } = await enter("qa");
  const { cookie } = await ask(coded, {}, secondOrigin);
  const answers = [guest, { cookie }, {}].map((headers) => statusOf(urlOf(), headers, secondOrigin));
  expect(await Promise.all(answers)).toEqual([200, 200, 401]);
  expect((await ask(coded, {}, secondOrigin)).cookie).toBe("");
});
