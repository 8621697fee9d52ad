import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer, get } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, it } from "vitest";
import { loopbackCertificate } from "@/lib/sandbox/credentials";
import { startSandbox, type Sandbox } from "@/lib/sandbox/sandbox";
import { deploy, site } from "@/test/cluster/faults/site";
import { installation } from "@/test/cluster/live/setup";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMap, object, service } from "@/test/support/objects";

// These faults would reach every other test on the shared cluster.
const directory = await mkdtemp(join(tmpdir(), "offshoot-faults-"));
let sandbox: Sandbox;

beforeAll(async () => {
  sandbox = await startSandbox({ directory });
  process.env.KUBECONFIG = sandbox.kubeconfig;
});
afterAll(async () => {
  await sandbox?.stop();
  await rm(directory, { recursive: true, force: true });
});

const create = (manifest: object) => kubectl(["create", "-f", "-"], JSON.stringify(manifest));

it("etcd answers, on its client port and its peer port, only to the sandbox's certificate", async ({ expect }) => {
  const lines = execFileSync("ps", ["-ww", "-eo", "args"], { encoding: "utf8" }).split("\n");
  const etcd = lines.find((line) => line.includes(`--data-dir=${directory}/`)) ?? "";
  const ports = [...etcd.matchAll(/--listen-\w+-urls=\S+:(\d+)/g)].map(([, port]) => port);
  expect(ports).toHaveLength(2);
  const [cert, key] = await Promise.all(["crt", "key"].map((end) => readFile(`${directory}/credentials/etcd.${end}`)));
  for (const port of ports) {
    const version = async (client: object) => {
      const [response] = await once(get(`https://127.0.0.1:${port}/version`, { ca: cert, ...client }), "response");
      return json(response);
    };
    expect(await version({ cert, key })).toHaveProperty("etcdserver");
    await expect(version({})).rejects.toThrow();
    await expect(version(await loopbackCertificate())).rejects.toThrow();
  }
});

it("a server outlasts a restart of the cluster, and finishes the deploy that it cut short", async (test) => {
  const at = await site(test);
  let stuck = false;
  let restarted = false;
  const proxy = await at.proxy((exchange) =>
    !restarted && exchange.isWrite && exchange.path.endsWith("/services/web") ? (stuck = true) : exchange.pass(),
  );
  const { client } = await at.server(proxy.kubeconfig);
  const name = uniqueName();
  await client.run(deploy(name, [configMap("old")]), { wait: "ready" });
  await client.start(deploy(name, [configMap("new"), service("web")]));
  await eventually(() => test.expect(stuck).toBe(true));

  await sandbox.stop();
  restarted = true;
  proxy.resetAll();
  await eventually(async () => test.expect((await client.overview()).connection.connected).toBe(false));
  sandbox = await startSandbox({ directory });
  await eventually(async () =>
    test.expect((await client.list({})).items).toMatchObject([{ status: "ready", cause: null, revision: 2 }]),
  );
  test.expect((await at.live()).map(({ metadata }) => metadata.name)).toEqual(["new", "web"]);
});

it("a webhook that refuses one object halfway is named, and nothing is pruned until it relents", async (test) => {
  const at = await site(test);
  const [cert, key] = await Promise.all(
    ["crt", "key"].map((end) => readFile(join(directory, `credentials/serving/apiserver.${end}`))),
  );
  let strict = true;
  // It lets dry runs pass, as does a policy that changes after the plan.
  const webhook = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review }: any = await json(incoming);
    const response = { uid: request.uid, allowed: request.dryRun || !strict, status: { message: "no Services today" } };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
  });
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  test.onTestFinished(() => webhook.close().closeAllConnections());
  const hook = {
    name: "policy.example.com",
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    clientConfig: {
      url: `https://127.0.0.1:${(webhook.address() as AddressInfo).port}`,
      caBundle: cert!.toString("base64"),
    },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": at.shared } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["services"] }],
  };
  await create(
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "policy", { webhooks: [hook] }),
  );
  await eventually(() =>
    test
      .expect(create({ ...service(""), metadata: { name: uniqueName(), namespace: at.shared } }))
      .rejects.toThrow("today"),
  );

  const engine = await at.engine();
  const name = uniqueName();
  const names = async () => (await at.live()).map(({ metadata }) => metadata.name);
  await engine.run(deploy(name, [configMap("old")]), { wait: "ready" });
  const next = deploy(name, [configMap("new"), service("web")]);
  const problems = [{ object: "Service/web", message: test.expect.stringContaining("no Services today") }];
  test.expect(await engine.run(next, { wait: "ready" })).toMatchObject({ status: "failed", problems });
  test
    .expect([await names(), await engine.status(name)])
    .toMatchObject([["new", "old"], { status: "failed", problems }]);
  strict = false;
  test.expect((await engine.run(next, { wait: "ready" })).status).toBe("ready");
  test.expect(await names()).toEqual(["new", "web"]);
});

it("a dead aggregated API stops no deploy, and is named by the teardown that it holds", async (test) => {
  const group = "dead.example.com";
  const spec = { group, version: "v1", groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true };
  await create(
    object("apiregistration.k8s.io/v1", "APIService", `v1.${group}`, {
      spec: { ...spec, service: { namespace: "default", name: "nobody" } },
    }),
  );
  await eventually(() =>
    test.expect(kubectl(["get", "--raw", `/apis/${group}/v1`])).rejects.toThrow("ServiceUnavailable"),
  );

  const { start, namespace } = installation(test);
  const server = await start({ server: true, reconciles: true });
  const [name, tenant] = [uniqueName(), uniqueName()];
  test.expect((await server.deploy(name, [configMap("settings")], {}, "ready")).status).toBe("ready");
  const request = { namespace: await namespace(), options: { adoptSelector: "app=shop" } };
  test.expect(await server.deploy(tenant, [configMap("settings")], request, "ready")).toMatchObject({
    status: "ready",
    warnings: [{ code: "kinds-not-listed", message: test.expect.stringContaining(group) }],
  });
  test.expect((await server.run({ type: "teardown", name: tenant }, { wait: "ready" })).status).toBe("deleted");

  await server.run({ type: "teardown", name }, { wait: "applied" });
  await eventually(async () =>
    test
      .expect(await server.row(name))
      .toMatchObject({ status: "deleting", cause: test.expect.stringContaining(group) }),
  );
  await kubectl(["delete", "apiservice", `v1.${group}`]);
  await eventually(async () => test.expect(await server.row(name)).toBeUndefined());
});
