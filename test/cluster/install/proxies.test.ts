import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "@/lib/kube/cluster";
import type { Checks } from "@/lib/model/setup";
import { runProgram } from "@/lib/programs/run";
import { cli } from "@/test/support/demo";
import { forgeSecrets, LocalForge } from "@/test/support/forge/local-forge";
import { proxyVariables, startForwardProxy, startSocksProxy } from "@/test/support/forward-proxy";
import { uniqueName } from "@/test/support/kubectl";
import { kubeconfigWith } from "@/test/support/proxy";

/** The tests' cluster under a name that only a proxy knows. */
async function behindProxy(more: object = {}) {
  const kubeconfig = await kubeconfigWith(({ clusters: [{ cluster }] }) => {
    const server = cluster.server.replace("127.0.0.1", "cluster.test");
    Object.assign(cluster, { server, "tls-server-name": "kubernetes" }, more);
  });
  onTestFinished(kubeconfig.remove);
  return kubeconfig.path;
}

const hostsIn = (asked: string[]) => [...new Set(asked.map((line) => /[\w.]+(?=:\d)/.exec(line)![0]))].sort();

test("the command line reaches the cluster and the forge through the proxies, and loopback directly", async () => {
  const [proxy, forge] = await Promise.all([startForwardProxy(), LocalForge.start("gitlab", { "app.yaml": "" })]);
  onTestFinished(() => forge.close());
  const config = join(forge.folder, "offshoot.yaml");
  const shop = forge.project({ url: forge.url.replace("127.0.0.1", "forge.test") });
  writeFileSync(config, JSON.stringify({ projects: { shop } }));
  const proxies = proxyVariables({ HTTPS_PROXY: proxy.host, HTTP_PROXY: proxy.host });
  const env = { ...forgeSecrets, ...proxies, OFFSHOOT_NAMESPACE: uniqueName("proxied") };
  async function failedChecks(...args: string[]) {
    const { stdout } = await runProgram(process.execPath, [cli, "doctor", "-o", "json", "--config", config, ...args], {
      env,
    });
    return (JSON.parse(stdout) as Checks).items.filter(({ outcome }) => outcome === "failed");
  }

  expect([await failedChecks(), hostsIn(proxy.asked)]).toEqual([[], ["forge.test"]]);
  expect(await failedChecks("--kubeconfig", await behindProxy())).toEqual([]);
  expect(hostsIn(proxy.asked)).toEqual(["cluster.test", "forge.test"]);
});

test.each([
  ["http", startForwardProxy],
  ["socks5", startSocksProxy],
])(
  "a kubeconfig's %s proxy gets the cluster's name, as from kubectl, and one connection serves",
  async (scheme, start) => {
    const proxy = await start();
    const kubeconfig = await behindProxy({ "proxy-url": `${scheme}://${proxy.host}` });
    const { stdout } = await runProgram("kubectl", ["--kubeconfig", kubeconfig, "get", "--raw", "/version"]);
    const [fromKubectl] = proxy.asked.splice(0);
    const cluster = connect({ kubeconfig });
    onTestFinished(() => cluster.transport.close());
    for (let count = 0; count < 3; count++)
      expect(await cluster.request({ path: "/version" })).toEqual(JSON.parse(stdout));
    expect(proxy.asked).toEqual([fromKubectl]);
  },
);

test("a proxy that refuses is not taken for the cluster, and is named without its password", async () => {
  const proxy = await startForwardProxy("user:right");
  const cluster = connect({ kubeconfig: await behindProxy({ "proxy-url": `http://user:wrong@${proxy.host}` }) });
  await expect(cluster.request({ path: "/version" })).rejects.toMatchObject({
    code: "cluster-unreachable",
    message: expect.stringContaining(`through the proxy ${proxy.host}: Bad response: 407`),
    fix: expect.stringContaining("NO_PROXY"),
  });
});
