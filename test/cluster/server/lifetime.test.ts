import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { httpOffshoot } from "@/lib/client/http";
import type { Progress } from "@/lib/model/service";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { spawnServer, startServer } from "@/test/support/server";
import { cookieFrom, gatedWorkload, gather, makeProject, openGate } from "./fixture";

const project = makeProject();
afterAll(project.remove);

async function kubeconfigWith(change: (config: any) => void) {
  const config = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"]));
  change(config);
  const file = join(project.folder, uniqueName("kubeconfig"));
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** A way to the real API server that the test can cut. */
async function cuttableCluster() {
  const sockets = new Set<Socket>();
  let target: URL;
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(Number(target.port), target.hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = relay.address() as AddressInfo;
  const kubeconfig = await kubeconfigWith(({ clusters: [{ cluster }] }) => {
    target = new URL(cluster.server);
    cluster.server = `https://127.0.0.1:${port}`;
  });
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return { kubeconfig, port, cut, mend: () => (isCut = false) };
}

describe.concurrent("a server that cannot start gives one message and changes nothing", () => {
  async function refusedStart(options: Parameters<typeof spawnServer>[0]) {
    const { exited, output, namespace } = spawnServer(options);
    expect(await exited, output.stderr).toBe(2);
    expect(output.stdout).toBe("");
    expect(output.stderr).not.toMatch(/^\s+at |"level"/m);
    await expect(kubectl(["get", "namespace", namespace])).rejects.toThrow("NotFound");
    return output.stderr.replace(/\s+/g, " ");
  }

  test("beyond loopback", async () => {
    expect(await refusedStart({ args: ["--host", "0.0.0.0"] })).toMatch(/loopback only.*ssh -L/);
  });

  test("with a bad offshoot.yaml", async () => {
    const config = join(project.folder, "bad.yaml");
    writeFileSync(config, "projetcs: {}\n");
    expect(await refusedStart({ config })).toContain("projetcs");
  });

  test("with no kubeconfig", async () => {
    expect(await refusedStart({ env: { KUBECONFIG: join(project.folder, "absent") } })).toContain("no kubeconfig");
  });

  test("with a cluster that cannot be reached", async () => {
    const { kubeconfig, cut } = await cuttableCluster();
    cut();
    expect(await refusedStart({ env: { KUBECONFIG: kubeconfig } })).toContain("cannot be reached");
  });

  test("with an account that lacks rights", async () => {
    const account = uniqueName();
    await kubectl(["create", "serviceaccount", account, "-n", "default"]);
    const token = (await kubectl(["create", "token", account, "-n", "default"])).trim();
    const KUBECONFIG = await kubeconfigWith(({ users }) => (users[0].user = { token }));
    expect(await refusedStart({ env: { KUBECONFIG } })).toMatch(/may not .*configmaps.*secrets.*leases.*Role/);
    await kubectl(["delete", "serviceaccount", account, "-n", "default"]);
  });

  test("on a port that is in use", async () => {
    const { port } = await cuttableCluster();
    expect(await refusedStart({ port })).toMatch(/already in use.*--port/);
  });
});

describe.concurrent("a running server", () => {
  test.for(["SIGTERM", "SIGKILL"] as const)(
    "can be restarted after %s in mid-rollout: the stream, the waiting deploy and the session carry on",
    async (signal, { onTestFinished }) => {
      const first = await startServer({ config: project.config });
      onTestFinished(async () => void (await first.stop()));
      const cookie = await cookieFrom(first.link);
      const client = httpOffshoot({ baseUrl: first.origin, token: first.token });
      const watching = new AbortController();
      onTestFinished(() => watching.abort());
      const list = gather(client.events(undefined, watching.signal));

      const request = { project: "shop", branch: uniqueName() };
      project.push(request.branch, gatedWorkload);
      let namespace = "";
      const onProgress = (progress: Progress) => progress.type === "rollout" && (namespace = progress.state.namespace);
      const running = client.run({ type: "deploy", request }, { wait: "ready", onProgress });
      await eventually(() => expect(namespace).not.toBe(""));

      expect(await first.stop(signal)).toBe(signal === "SIGTERM" ? 0 : null);
      await eventually(() => expect(list.seen.at(-1)).toMatchObject({ connection: { connected: false } }));
      const lost = list.seen.length;
      await openGate(namespace);

      const env = { OFFSHOOT_ADMIN_TOKEN: first.token, OFFSHOOT_NAMESPACE: first.namespace };
      const second = await startServer({ config: project.config, port: first.port, env });
      onTestFinished(async () => void (await second.stop()));
      expect(await running).toMatchObject({ status: "ready", revision: 1, operation: { outcome: "ready" } });
      await eventually(() =>
        expect(list.seen.slice(lost).find(({ type }) => type === "snapshot")).toMatchObject({ items: [{ namespace }] }),
      );
      expect((await fetch(`${second.origin}/api/v1/overview`, { headers: { cookie } })).status).toBe(200);
      expect((await fetch(first.link, { redirect: "manual" })).headers.getSetCookie()).toEqual([]);
    },
  );

  test("says when it has lost the cluster, and recovers by itself", async ({ onTestFinished }) => {
    const { kubeconfig, cut, mend } = await cuttableCluster();
    const server = await startServer({ config: project.config, env: { KUBECONFIG: kubeconfig } });
    const watching = new AbortController();
    onTestFinished(async () => {
      watching.abort();
      await server.stop();
    });
    const client = httpOffshoot({ baseUrl: server.origin, token: server.token });
    const { seen } = gather(client.events(undefined, watching.signal));
    const probe = async (path: string) => (await fetch(server.origin + path)).status;
    await eventually(() => expect(seen[0]).toMatchObject({ connection: { connected: true } }));

    cut();
    await eventually(() => expect(seen.at(-1)).toMatchObject({ connection: { connected: false } }));
    expect([await probe("/healthz"), await probe("/readyz")]).toEqual([200, 503]);
    expect(server.output.stderr).toContain("cannot be reached");
    await expect(client.plan({ project: "shop", branch: "main" })).rejects.toMatchObject({
      code: "cluster-unreachable",
    });

    mend();
    await eventually(() => expect(seen.at(-1)).toMatchObject({ connection: { connected: true } }));
    expect(await probe("/readyz")).toBe(200);
  });
});
