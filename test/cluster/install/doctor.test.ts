import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import type { Checks } from "@/lib/model/setup";
import { runProgram } from "@/lib/programs/run";
import { checkChoice } from "@/lib/service/doctor/doctor";
import { makeProject } from "@/test/cluster/server/fixture";
import { cli } from "@/test/support/demo";
import { kubectl, uniqueName } from "@/test/support/kubectl";
import { kubeconfigWith, startProxy } from "@/test/support/proxy";
import { spawnServer } from "@/test/support/server";

const project = makeProject();
afterAll(project.remove);
afterEach(() => vi.unstubAllEnvs());

function configWith(text: string) {
  const file = join(project.folder, `${uniqueName()}.yaml`);
  writeFileSync(file, text);
  return file;
}

/** By title, the checks that have something to mend. */
function troubleIn({ items }: Checks) {
  const troubled = items.filter(({ problems }) => problems.length > 0);
  for (const { fix } of troubled.flatMap(({ problems }) => problems)) expect(fix).not.toBe("");
  const words = troubled.map((check) => [
    check.title,
    [check.outcome, ...check.problems.map((p) => p.message)].join(" "),
  ]);
  // Another test may have left an API that does not answer.
  return Object.fromEntries(words.filter(([title]) => title !== "APIs"));
}

test("with all in order, doctor exits with 0 and makes nothing in the cluster", async () => {
  const env = { OFFSHOOT_NAMESPACE: uniqueName("doctor") };
  const { code, stdout } = await runProgram(process.execPath, [cli, "doctor", "--config", project.config], { env });
  expect(stdout).toMatch(/^Configuration\n.*✓.*^Cluster\n.*^Rights\n.*^Remotes\n.*^Programs\n/ms);
  expect(code, stdout).toBe(0);
  expect(await kubectl(["get", "namespace", env.OFFSHOOT_NAMESPACE, "--ignore-not-found"])).toBe("");
});

test("a bad file and a missing kubeconfig are both reported, with exit code 1", async () => {
  const config = configWith("projects:\n  shop:\n    source: {git: ./shop}\n    ttl: soon\n");
  const args = ["doctor", "-o", "json", "--config", config, "--kubeconfig", join(project.folder, "none")];
  const { code, stdout } = await runProgram(process.execPath, [cli, ...args]);
  expect([code, troubleIn(JSON.parse(stdout))]).toEqual([
    1,
    {
      "offshoot.yaml": expect.stringMatching(/^failed projects.shop.ttl/),
      Connection: expect.stringMatching(/^failed There is no kubeconfig/),
    },
  ]);
});

test("each thing that the file names and that is not there is found", async () => {
  const absent = uniqueName("absent");
  const config = configWith(`projects:
  shop: {source: {git: ./shop}, manifests: k8s, namespace: ${absent}, copy: [secret/login]}
  blog: {source: {git: ./blog}, helm: {values: {nodeEnv: production}}}
expiry: {webhookEnv: NO_SUCH_WEBHOOK}
`);
  vi.stubEnv("OFFSHOOT_NAMESPACE", uniqueName("doctor"));
  expect(troubleIn(await checkChoice({ config }))).toEqual({
    Variables: "failed NO_SUCH_WEBHOOK is not set. It is named in expiry.webhookEnv.",
    [`Namespace ${absent}`]: `failed The namespace ${absent} does not exist.`,
    "Copies of shop": expect.stringMatching(/^failed There is no Secret login/),
    "Source of shop": expect.stringMatching(/^warning .* has no k8s\.$/),
    "Source of blog": expect.stringMatching(/^failed There is no Git repository/),
  });

  vi.stubEnv("PATH", project.folder).stubEnv("XDG_CACHE_HOME", project.folder);
  expect(troubleIn(await checkChoice({ config }))).toMatchObject({
    git: "failed The program git was not found.",
    helm: expect.stringMatching(/^warning There is no helm/),
  });
});

test("the rights that an account lacks are named, for the place where each project needs them", async () => {
  const namespace = uniqueName("doctor");
  await kubectl(["create", "namespace", namespace]);
  onTestFinished(async () => void (await kubectl(["delete", "namespace", namespace, "--wait=false"])));
  const resources = "--resource=configmaps,secrets,services,pods,deployments.apps,replicasets.apps";
  await kubectl(["create", "role", "some", "-n", namespace, "--verb=*", resources]);
  await kubectl(["create", "rolebinding", "some", "-n", namespace, "--role=some", `--user=${namespace}`]);
  const kubeconfig = await kubeconfigWith(({ users }) => (users[0].user.as = namespace));
  onTestFinished(kubeconfig.remove);
  const config = configWith("projects:\n  shop: {source: {git: ./shop}}\n");
  appendFileSync(config, `  blog: {source: {git: ./shop}, namespace: ${namespace}}\n`);
  vi.stubEnv("OFFSHOOT_NAMESPACE", namespace);
  await vi.waitFor(
    async () =>
      expect(troubleIn(await checkChoice({ config, kubeconfig: kubeconfig.path }))).toEqual({
        Records: expect.stringMatching(
          /^failed .* may not get, list, create, update and delete leases.coordination.k8s.io\.$/,
        ),
        "Environments of shop": expect.stringMatching(/^failed Cluster-wide, .* namespaces, deployments.apps/),
        "Environments of blog": expect.stringMatching(
          /^warning .*statefulsets.apps.*get pods\/log.*pods\/exec.*pods\/portforward/s,
        ),
        Hosts: expect.stringMatching(/^warning .*may not list ingresses.networking.k8s.io/),
      }),
    { timeout: 60_000, interval: 500 },
  );
});

test("an identity provider that does not answer, and a sign-in that gives nobody a role, are found", async () => {
  const proxy = await startProxy();
  onTestFinished(proxy.stop);
  proxy.cut();
  let url = JSON.parse(readFileSync(proxy.kubeconfig, "utf8")).clusters[0].cluster.server;
  vi.stubEnv("CLIENT_SECRET", "b");
  const troubleWith = async (type: string, roles: string) => {
    const config = configWith(
      `signIn: {type: ${type}, url: "${url}", clientId: a, clientSecretEnv: CLIENT_SECRET}\n${roles}`,
    );
    return troubleIn(await checkChoice({ config }))["Sign-in"];
  };
  expect(await troubleWith("oidc", "")).toMatch(/^failed .*openid-configuration cannot be reached/);
  expect(await troubleWith("github", "")).toMatch(/^failed .*authorize cannot be reached/);
  const github = createServer((_, response) => response.writeHead(404).end());
  await once(github.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => github.close().closeAllConnections());
  url = `http://127.0.0.1:${(github.address() as AddressInfo).port}`;
  expect(await troubleWith("github", "roles: {admin: {groups: []}}")).toMatch(/^warning Nobody has a role/);
  expect(await troubleWith("github", "roles: {admin: {groups: [ops]}}")).toBeUndefined();
});

test("credentials that the cluster refuses fail the connection", async () => {
  const kubeconfig = await kubeconfigWith(({ users }) => (users[0].user = { token: "revoked" }));
  onTestFinished(kubeconfig.remove);
  expect(troubleIn(await checkChoice({ config: project.config, kubeconfig: kubeconfig.path }))).toEqual({
    Connection: expect.stringMatching(/^failed .* does not accept/),
  });
});

test("a server whose cluster is down ends, says why, and in a pod says what happens next", async () => {
  const proxy = await startProxy();
  onTestFinished(proxy.stop);
  proxy.cut();
  const { output, exited } = spawnServer({
    env: { KUBECONFIG: proxy.kubeconfig, KUBERNETES_SERVICE_HOST: "127.0.0.1" },
  });
  expect(await exited).toBe(2);
  expect(output.stderr).toMatch(/The server cannot start, because .* cannot be reached.*starts the pod again/s);
});
