import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { connect, type Cluster } from "@/lib/kube/cluster";
import { certificateFor, listenForTest } from "@/test/support/forward-proxy";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";

const namespace = uniqueName("credentials");
const folder = mkdtempSync(join(tmpdir(), "offshoot-credentials-"));
const file = (name: string) => join(folder, name);
const tokens: Record<string, string> = {};
let real: { server: string; "certificate-authority-data": string };
let authority: Buffer;

beforeAll(async () => {
  real = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"])).clusters[0].cluster;
  authority = Buffer.from(real["certificate-authority-data"], "base64");
  await kubectl(["create", "namespace", namespace]);
  for (const name of ["first", "second"]) {
    await kubectl(["create", "serviceaccount", name, "-n", namespace]);
    tokens[name] = await kubectl(["create", "token", name, "-n", namespace]).then((token) => token.trim());
  }
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});
afterAll(async () => {
  await kubectl(["delete", "namespace", namespace, "--wait=false"]);
  rmSync(folder, { recursive: true, force: true });
});

function writeKubeconfig(user: object, cluster: object = real) {
  const contexts = [{ name: "c", context: { cluster: "c", user: "u" } }];
  const config = { "current-context": "c", contexts, clusters: [{ name: "c", cluster }], users: [{ name: "u", user }] };
  writeFileSync(file("kubeconfig"), JSON.stringify(config));
  return file("kubeconfig");
}

function open(kubeconfig: string) {
  const cluster = connect({ kubeconfig });
  onTestFinished(() => cluster.transport.close());
  return cluster;
}

async function whoAmI(cluster: Cluster) {
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  const review = await cluster.request<any>({ method: "POST", path, body: {} });
  return review.status.userInfo.username.split(":").at(-1);
}

function skipAhead(minutes: number) {
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: now + minutes * 60_000 });
}

/** A credential plugin that prints the file `status`, and counts its runs. */
function plugin(status: object) {
  const setStatus = (next: object) => writeFileSync(file("status"), JSON.stringify({ status: next }));
  setStatus(status);
  writeFileSync(file("runs"), "");
  const script = '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$HERE/runs"\ncat "$HERE/$1"\n';
  writeFileSync(file("plugin"), script, { mode: 0o755 });
  const exec = { command: "./plugin", args: ["status"], env: [{ name: "HERE", value: folder }] };
  return { exec, setStatus, runs: () => readFileSync(file("runs"), "utf8").split("\n").filter(Boolean) };
}

test("a token that the cluster refuses is replaced by the kubeconfig's new one, and no request fails", async () => {
  const cluster = open(writeKubeconfig({ token: "revoked" }));
  writeKubeconfig({ token: tokens.second });
  expect(await Promise.all([whoAmI(cluster), whoAmI(cluster)])).toEqual(["second", "second"]);
});

test("a refused token that has no successor is explained", async () => {
  await expect(whoAmI(open(writeKubeconfig({ token: "revoked" })))).rejects.toMatchObject({
    code: "cluster-credentials",
  });
});

test("a token's file is not read for each request, and is followed when it rotates", async () => {
  writeFileSync(file("token"), `${tokens.first}\n`);
  const cluster = open(writeKubeconfig({ tokenFile: "token" }));
  skipAhead(0);
  expect(await whoAmI(cluster)).toBe("first");
  writeFileSync(file("token"), `${tokens.second}\r\n`);
  expect(await whoAmI(cluster)).toBe("first");
  vi.setSystemTime(Date.now() + 60_000);
  expect(await whoAmI(cluster)).toBe("second");
  rmSync(file("token"));
  vi.setSystemTime(Date.now() + 60_000);
  expect(await whoAmI(cluster)).toBe("second");
});

test("a pod's own account is used when there is no kubeconfig, and its token is followed", async () => {
  mkdirSync(file("account"));
  writeFileSync(file("account/ca.crt"), authority);
  writeFileSync(file("account/token"), tokens.first!);
  const { hostname, port } = new URL(real.server);
  vi.stubEnv("HOME", folder).stubEnv("OFFSHOOT_SERVICE_ACCOUNT_DIR", file("account"));
  vi.stubEnv("KUBERNETES_SERVICE_HOST", hostname).stubEnv("KUBERNETES_SERVICE_PORT", port);
  const cluster = open("");
  expect([cluster.context, await whoAmI(cluster)]).toEqual(["in-cluster", "first"]);
  writeFileSync(file("account/token"), tokens.second!);
  skipAhead(1);
  expect(await whoAmI(cluster)).toBe("second");
});

test("a credential plugin runs once for all requests, and again when its token expires", async () => {
  const expirationTimestamp = new Date(Date.now() + 30 * 60_000).toISOString();
  const { exec, setStatus, runs } = plugin({ token: tokens.first, expirationTimestamp });
  const cluster = open(writeKubeconfig({ exec: { ...exec, provideClusterInfo: true } }));
  expect(new Set(await Promise.all([1, 2, 3, 4].map(() => whoAmI(cluster))))).toEqual(new Set(["first"]));
  setStatus({ token: tokens.second });
  skipAhead(20);
  expect(await whoAmI(cluster)).toBe("first");
  expect(runs().map((line) => JSON.parse(line).spec.cluster.server)).toEqual([real.server]);
  vi.setSystemTime(Date.now() + 20 * 60_000);
  expect(await whoAmI(cluster)).toBe("second");
});

test.each([
  [{ command: "no-such-plugin", installHint: "Install it with brew." }, /was not found/, "Install it with brew."],
  [{ command: "sh", args: ["-c", "echo Session expired >&2; exit 3"] }, /exit code 3: Session expired/, "whoami"],
  [{ command: "echo", args: ["hunter2"] }, /printed no ExecCredential with a token or a certificate\.$/, "whoami"],
])("a plugin that gives no credentials is explained: %j", async (exec, message, fix) => {
  await expect(whoAmI(open(writeKubeconfig({ exec })))).rejects.toMatchObject({
    code: "cluster-credentials",
    message: expect.stringMatching(message),
    fix: expect.stringContaining(fix),
  });
});

test("a plugin's child that keeps standard error open holds nothing up, and is left running", async () => {
  const { exec } = plugin({ token: tokens.first });
  writeFileSync(file("plugin"), '#!/bin/sh\nsleep 600 >/dev/null &\necho $! > "$HERE/pid"\ncat "$HERE/$1"\n');
  const pid = () => Number(readFileSync(file("pid"), "utf8"));
  onTestFinished(() => void process.kill(pid()));
  expect(await whoAmI(open(writeKubeconfig({ exec })))).toBe("first");
  expect(readFileSync(`/proc/${pid()}/cmdline`, "utf8")).toContain("sleep");
});

test.each(["", "# Nothing yet.\r\n---\n"])("an empty file in KUBECONFIG is passed over: %j", async (content) => {
  writeFileSync(file("empty"), content);
  expect(await whoAmI(open([file("empty"), writeKubeconfig({ token: tokens.first })].join(delimiter)))).toBe("first");
  expect(() => open(file("empty"))).toThrow("There is no kubeconfig");
});

test("impersonation gives the user, groups, UID and extras that it gives kubectl", async () => {
  const { user } = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"])).users[0];
  const more = { "as-uid": "7", "as-groups": ["shop, east", "büro"], "as-user-extra": { "acme.com/team": ["a", "b"] } };
  const kubeconfig = writeKubeconfig({ ...user, as: "developer", ...more });
  const expected = JSON.parse(await kubectl(["--kubeconfig", kubeconfig, "auth", "whoami", "-o", "json"])).status;
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  const { status } = await open(kubeconfig).request<any>({ method: "POST", path, body: {} });
  expect(status).toEqual(expected);
  expect(status.userInfo).toMatchObject({ uid: "7", groups: expect.arrayContaining(more["as-groups"]) });
  expect(() => open(writeKubeconfig({ ...user, ...more }))).toThrow("but no `as`");
});

test.each(["header", "form"])(
  "the oidc auth-provider is refreshed with the secret in the %s, and kubectl can go on",
  async (place) => {
    // It takes each refresh token once. Its ID tokens are a ServiceAccount's, which the sandbox accepts.
    const tls = certificateFor("127.0.0.1");
    let refreshes = 0;
    const provider = createServer(tls, async (incoming, outgoing) => {
      const send = (status: number, body: object) =>
        outgoing.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
      if (incoming.method === "GET") return send(200, { token_endpoint: `${issuer}/token` });
      const form = new URLSearchParams(await text(incoming));
      const login =
        place === "form"
          ? `${form.get("client_id")}:${form.get("client_secret")}`
          : atob(incoming.headers.authorization?.slice(6) ?? "");
      if (form.get("refresh_token") !== `refresh-${refreshes}`) return send(400, { error: "invalid_grant" });
      if (login !== "kubernetes:secret") return send(401, { error: "invalid_client" });
      send(200, { access_token: "unused", id_token: tokens.first, refresh_token: `refresh-${++refreshes}` });
    });
    const issuer = `https://127.0.0.1:${await listenForTest(provider)}`;
    const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.e30`;
    const config = {
      "idp-issuer-url": issuer,
      "idp-certificate-authority-data": btoa(tls.cert),
      "client-id": "kubernetes",
      "client-secret": "secret",
      "refresh-token": "refresh-0",
      "id-token": expired,
    };
    const stale = () => writeKubeconfig({ "auth-provider": { name: "oidc", config } });
    const kubeconfig = stale();
    const cluster = open(kubeconfig);
    expect(await Promise.all([whoAmI(cluster), whoAmI(cluster)])).toEqual(["first", "first"]);
    expect([await whoAmI(open(kubeconfig)), refreshes]).toEqual(["first", 1]);

    writeFileSync(kubeconfig, readFileSync(kubeconfig, "utf8").replace(tokens.first!, expired));
    expect(await kubectl(["--kubeconfig", kubeconfig, "auth", "whoami"])).toContain(":first");
    expect(refreshes).toBe(2);
    await expect(whoAmI(open(stale()))).rejects.toMatchObject({
      code: "cluster-credentials",
      message: expect.stringMatching(/cannot be refreshed: .* answered 400 with invalid_grant\.$/),
    });
  },
);

function certificate(name: string) {
  const [cert, key] = [file(`${name}.crt`), file(`${name}.key`)];
  const subject = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"];
  const algorithm = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...algorithm, ...subject, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert: readFileSync(cert, "utf8"), key: readFileSync(key, "utf8") };
}

test("client certificates work from files, from the kubeconfig and from a plugin, and may rotate", async () => {
  const [first, second] = [certificate("first"), certificate("second")];
  // The sandbox knows only tokens, so a gateway in front of it trades a certificate for its owner's.
  const accepted = { ...tokens };
  const tls = { ...certificate("gateway"), ca: [first.cert, second.cert], requestCert: true };
  const gateway = createServer(tls, (incoming, outgoing) => {
    const owner = String((incoming.socket as TLSSocket).getPeerCertificate().subject.CN);
    const headers = { ...incoming.headers, authorization: `Bearer ${accepted[owner]}` };
    const upstream = request(real.server + incoming.url, { method: incoming.method, headers, ca: authority });
    incoming.pipe(upstream).on("response", (answer) => answer.pipe(outgoing.writeHead(answer.statusCode!)));
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void gateway.close());
  const server = `https://127.0.0.1:${(gateway.address() as AddressInfo).port}`;
  const as = (user: object) => open(writeKubeconfig(user, { server, "certificate-authority": "gateway.crt" }));

  const inline = { "client-certificate-data": btoa(first.cert), "client-key-data": btoa(first.key) };
  expect(await whoAmI(as(inline))).toBe("first");
  const { exec } = plugin({ clientCertificateData: second.cert, clientKeyData: second.key });
  expect(await whoAmI(as({ exec }))).toBe("second");

  const cluster = as({ "client-certificate": "first.crt", "client-key": "first.key" });
  expect(await whoAmI(cluster)).toBe("first");
  writeFileSync(file("first.crt"), second.cert);
  skipAhead(1);
  expect(await whoAmI(cluster), "the key has not come yet").toBe("first");
  writeFileSync(file("first.key"), second.key);
  delete accepted.first;
  await eventually(async () => expect(await whoAmI(cluster)).toBe("second"));
});
