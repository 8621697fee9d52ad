import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, type TestContext } from "vitest";
import { parseAllDocuments } from "yaml";
import { httpOffshoot } from "@/lib/client/http";
import { limits } from "@/lib/model/limits";
import type { Command } from "@/lib/model/request";
import { catalog } from "@/lib/programs/catalog";
import { outputOf, runProgram } from "@/lib/programs/run";
import { makeProject, settings } from "@/test/cluster/server/fixture";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { nodesOf, textOf } from "@/test/support/manual";
import { spawnServer } from "@/test/support/server";

const root = join(import.meta.dirname, "..", "..", "..");
const chart = join(root, "deploy", "chart");
const required = ["--set", "url=https://offshoot.example.com", "--set", "image.repository=acme/offshoot"];
// Nobody signs in here, so the provider need not answer.
const signIn = "signIn: {type: github, url: 'https://127.0.0.1:9', clientId: a, clientSecretEnv: CLIENT_SECRET}\n";

const application = (greeting: string, secret = "login") => `
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {greeting: ${greeting}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: web}
    rules: [{apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: web}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: web}
    subjects: [{kind: ServiceAccount, name: web}]
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web}
    spec:
      rules:
        - host: \${HOST}
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          serviceAccountName: web
          terminationGracePeriodSeconds: 0
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
          containers:
            - {name: web, image: "nginx:1.27", envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: ${secret}}}]}
`;

/** No image can run in the sandbox, so the server runs here, with what the chart's pod would be given. */
async function startAsThePod(control: string, folder: string) {
  const get = async (what: string) => JSON.parse(await kubectl(["get", what, "-n", control, "-o", "json"]));
  const pod = (await get("deployment/offshoot")).spec.template.spec;
  const [{ args, env, ...container }] = pod.containers;
  const { server, "certificate-authority-data": authority } = JSON.parse(
    await kubectl(["config", "view", "--minify", "--flatten", "-o", "json"]),
  ).clusters[0].cluster;
  mkdirSync(folder);
  const config = join(folder, "offshoot.yaml");
  writeFileSync(config, (await get("configmap/offshoot")).data["offshoot.yaml"]);
  writeFileSync(join(folder, "ca.crt"), atob(authority));
  writeFileSync(join(folder, "token"), await kubectl(["create", "token", pod.serviceAccountName, "-n", control]));
  const { child, token, output, exited } = spawnServer({
    // The later options win.
    args: [...args.slice(1), "--host", "127.0.0.1", "--port", "0", "--config", config],
    env: {
      ...Object.fromEntries(env.map(({ name, value }: any) => [name, value])),
      KUBECONFIG: "",
      HOME: join(folder, "none"),
      XDG_CACHE_HOME: join(folder, "cache"),
      CLIENT_SECRET: "b",
      KUBERNETES_SERVICE_HOST: new URL(server).hostname,
      KUBERNETES_SERVICE_PORT: new URL(server).port,
      OFFSHOOT_SERVICE_ACCOUNT_DIR: folder,
    },
  });
  function stop() {
    child.kill();
    return exited;
  }
  // The address that it prints is the Ingress's.
  const port = await new Promise<string>((resolve, reject) => {
    child.stderr.on("data", () => {
      const found = /"port":(\d+).*The server started/.exec(output.stderr)?.[1];
      if (found) resolve(found);
    });
    void exited.then(() => reject(new Error(output.stderr)));
  });
  return { server: { origin: `http://127.0.0.1:${port}`, token, output, stop }, config, container };
}

async function journey({ expect, onTestFinished }: TestContext, scope: "cluster" | "namespace") {
  const [control, shared, name] = [uniqueName("chart"), uniqueName("review"), uniqueName("shop")];
  const project = makeProject();
  onTestFinished(async () => {
    await runProgram("helm", ["uninstall", "offshoot", "-n", control]);
    await kubectl(["delete", "namespace", control, shared, "--wait=false"]);
    project.remove();
  });
  await Promise.all([control, shared].map((namespace) => kubectl(["create", "namespace", namespace])));
  await kubectl(["label", "namespace", control, "pod-security.kubernetes.io/enforce=restricted"]);
  for (const secret of ["offshoot-secrets", "login"])
    await kubectl(["create", "secret", "generic", secret, "-n", control, "--from-literal=CLIENT_SECRET=b"]);
  const rules = [
    "url: https://${ENVIRONMENT}.review.example.com",
    "copy: [secret/login]",
    "allow: {rights: [get configmaps]}",
    scope === "namespace" ? `namespace: ${shared}` : "policies: {resourceQuota: {hard: {pods: 9}}}",
  ];
  const text = readFileSync(project.config, "utf8").replace("shop:", `${name}:`);
  writeFileSync(project.config, signIn + text + rules.map((rule) => `    ${rule}\n`).join(""));
  const values = [
    "--set-file",
    `config=${project.config}`,
    "--set",
    `sharedNamespace=${scope === "namespace" ? shared : ""}`,
  ];
  const installed = await runProgram("helm", ["install", "offshoot", chart, "-n", control, ...required, ...values]);
  expect(installed).toMatchObject({ code: 0, stderr: expect.not.stringContaining("PodSecurity") });

  const { server, config, container } = await startAsThePod(control, join(project.folder, "pod"));
  onTestFinished(async () => void (await server.stop()));
  expect(container.securityContext.readOnlyRootFilesystem).toBe(true);
  for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe])
    expect((await fetch(server.origin + probe.httpGet.path)).status).toBe(200);
  const offshoot = httpOffshoot({ baseUrl: server.origin, token: server.token });
  const carryOut = (command: Command) => offshoot.run(command, { wait: "ready" });
  const push = (manifests: string) => {
    project.push("fix/login", manifests);
    return carryOut({ type: "deploy", request: { project: name, branch: "fix/login" } });
  };

  const { items } = await offshoot.checks();
  const checks = items.filter(({ area, title }) => area === "rights" || /^(Connection|Namespace|Copies)/.test(title));
  const unpassed = checks.filter(({ outcome }) => outcome !== "passed").map(({ title }) => title);
  expect(unpassed, JSON.stringify(checks)).toEqual(scope === "namespace" ? ["Hosts"] : []);
  const launched = await push(application("hello"));
  expect(launched).toMatchObject({ status: "ready", warnings: [], problems: [] });
  const { environment, namespace } = launched;
  expect(namespace).toBe(scope === "namespace" ? shared : environment);
  expect((await offshoot.list({})).items).toMatchObject([{ name: environment, status: "ready" }]);
  const lines = [];
  for await (const some of offshoot.logs(environment, {}, AbortSignal.timeout(60_000))) lines.push(...some);
  expect(lines.filter(({ notice }) => !notice)).not.toEqual([]);
  expect((await push(application("hi", "absent"))).problems).toMatchObject([{ code: "missing-secret" }]);
  expect((await carryOut({ type: "deploy", request: { name: environment, revision: 1 } })).status).toBe("ready");
  expect((await carryOut({ type: "sleep", name: environment })).status).toBe("sleeping");

  // An edit that reaches the mounted file is taken up, and with it a forge and another tool's environment.
  await kubectl(["create", "service", "clusterip", "old", "--tcp=80", "-n", shared]);
  writeFileSync(
    config,
    `${readFileSync(config, "utf8")}    forge: {type: git, poll: 1s}\ndiscover: [{namespace: ${shared}, groupBy: app, match: old}]\n`,
  );
  const other = `old.${shared}`;
  await eventually(async () =>
    expect((await offshoot.queue({ show: "all" })).items.map((item) => item.name)).toContain(other),
  );
  for (const each of [other, environment])
    expect((await carryOut({ type: "teardown", name: each })).status).toBe("deleted");
  expect(await kubectl(["get", "deployments,services,pvc,secrets", "-n", namespace, "-o", "name"])).toBe("");
  expect(await kubectl(["get", "services", "-n", shared, "-o", "name"])).toBe("");
  const followed = (await carryOut({ type: "deploy", request: { project: name, branch: "main" } })).environment;
  const commit = project.push("main", settings("pushed"));
  await eventually(async () => expect(await offshoot.status(followed)).toMatchObject({ commit, status: "ready" }));
  await carryOut({ type: "teardown", name: followed });
  expect((await offshoot.activity({ environment })).total).toBeGreaterThan(3);
  expect(server.output.stderr).not.toMatch(/missing-right|"level":"error"/);

  const may = async (right: string) => {
    const as = `--as=system:serviceaccount:${control}:offshoot`;
    return (await runProgram("kubectl", ["auth", "can-i", ...right.split(" "), as])).stdout.startsWith("yes");
  };
  const never = [
    "create clusterrolebindings",
    `escalate roles -n ${shared}`,
    `create pods --subresource=attach -n ${shared}`,
  ];
  const wide = ["create namespaces", "get secrets -n default", `create deployments -n ${control}`];
  expect(await Promise.all(never.map(may))).toEqual([false, false, false]);
  expect(await Promise.all(wide.map(may))).toEqual(wide.map(() => scope === "cluster"));
  const inside = ["exec", "portforward"].map((name) => `get pods --subresource=${name} -n ${shared}`);
  expect(await Promise.all(inside.map(may))).toEqual([true, true]);
  await kubectl(["rollout", "status", "deployment/offshoot", "-n", control, "--timeout=90s"]);
}

test.concurrent("the chart's account is enough for the main journey, cluster-wide", (context) =>
  journey(context, "cluster"),
);
test.concurrent("it is enough in one shared namespace, and has no right elsewhere", (context) =>
  journey(context, "namespace"),
);

test.each([
  [["--set", "url=offshoot.example.com"], "Set url"],
  [["--set-json", "config={}"], "no signIn"],
  [["--set", "config.signIn.clientId="], "no signIn.clientId"],
  [["--set", "sharedNamespace=control"], "second namespace"],
  [["--set", "sharedNamespace=review"], "shop needs `namespace: review`"],
  [["--set", "config.clusters.us.kubeconfig=/etc/offshoot/us.yaml"], "Set kubeconfigs.us.secretName"],
  [["--set", "kubeconfigs.us=us"], "Set kubeconfigs.us.secretName"],
  [["--set", "remote=us"], "config has no cluster us"],
])("the chart refuses what could not work: %j", async (args, words) => {
  const config = ["--set-json", 'config={"signIn": {"type": "gitlab", "clientId": "a"}, "projects": {"shop": {}}}'];
  const result = await runProgram("helm", [
    "template",
    "offshoot",
    chart,
    "-n",
    "control",
    ...required,
    ...config,
    ...args,
  ]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
});

async function rendered(kind: string, ...args: string[]) {
  const config = ["--set-json", 'config={"signIn": {"type": "gitlab", "clientId": "a"}}'];
  const text = await outputOf("helm", ["template", "offshoot", chart, ...required, ...config, ...args]);
  return parseAllDocuments(text)
    .map((document) => document.toJS())
    .find((object) => object?.kind === kind);
}

test.each([
  [[], { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }],
  [["--api-versions", "security.openshift.io/v1"], {}],
  [["--set", "openShift=true"], {}],
])("the pod names a user and groups except on OpenShift, which assigns them: %j", async (args, ids) => {
  const { securityContext } = (await rendered("Deployment", ...args)).spec.template.spec;
  expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" }, ...ids });
});

test("the Ingress lets the largest upload through nginx, and its annotations can be added to or changed", async () => {
  const [community, vendor] = ["nginx.ingress.kubernetes.io/proxy-body-size", "nginx.org/client-max-body-size"];
  const size = `${limits.requestBytes / 2 ** 20}m`;
  expect((await rendered("Ingress")).metadata.annotations).toEqual({ [community]: size, [vendor]: size });
  const own = { [community]: "0", team: "shop" };
  const { metadata } = await rendered("Ingress", "--set-json", `ingress.annotations=${JSON.stringify(own)}`);
  expect(metadata.annotations).toEqual({ [vendor]: size, ...own });
});

test("with a gate, the server stays in its Service while the API server is away, and for a moment as it stops", async () => {
  const gate = {
    ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": "control-gate@kubernetescrd" },
  };
  const args = ["-n", "control", "--set-json", `config.gate=${JSON.stringify(gate)}`];
  const [container] = (await rendered("Deployment", ...args)).spec.template.spec.containers;
  expect(container).toMatchObject({ readinessProbe: { httpGet: { path: "/healthz" } }, lifecycle: { preStop: {} } });
  expect((await rendered("Middleware", ...args)).spec.forwardAuth.address).toBe("http://offshoot.control.svc/gate");
  expect(await rendered("Middleware")).toBeUndefined();
});

test("a kubeconfig from a Secret is mounted beside offshoot.yaml, and its cluster's projects need no shared namespace", async () => {
  const args = [
    "config.clusters.us.kubeconfig=/etc/offshoot/us.yaml",
    "config.projects.shop.cluster=us",
    "kubeconfigs.us.secretName=far",
    "sharedNamespace=review",
  ].flatMap((value) => ["--set", value]);
  const { volumes } = (await rendered("Deployment", ...args)).spec.template.spec;
  expect(volumes[0].projected.sources).toEqual([
    { configMap: { name: "offshoot" } },
    { secret: { name: "far", items: [{ key: "kubeconfig", path: "us.yaml" }] } },
  ]);
});

test("a remote cluster gets a Middleware for its own gate, which must be told where the server is", async () => {
  const gate = { ingressAnnotations: { "traefik.ingress.kubernetes.io/router.middlewares": "far-gate@kubernetescrd" } };
  const args = ["-n", "far", "--set", "remote=us", "--set-json", `config.clusters.us.gate=${JSON.stringify(gate)}`];
  await expect(rendered("Middleware", ...args)).rejects.toThrow("Set gate.address");
  const address = "https://gate.example.com/gate";
  const { spec } = await rendered("Middleware", ...args, "--set", `gate.address=${address}`);
  expect(spec.forwardAuth).toEqual({ address, trustForwardHeader: false });
});

test("the manual's commands install only an account in a remote cluster, and make a kubeconfig that deploys", async (context) => {
  const [control, name] = [uniqueName("remote"), uniqueName("far")];
  const project = makeProject();
  context.onTestFinished(async () => {
    await runProgram("helm", ["uninstall", "offshoot", "-n", control]);
    await kubectl(["delete", "namespace", control, name, "--wait=false", "--ignore-not-found"]);
    project.remove();
  });
  const { value } = nodesOf(textOf("docs/clusters.md"), "code").find((block) => block.value.includes("remote=us"))!;
  const script = value.replaceAll("offshoot-system", control).replace("deploy/chart", chart);
  await outputOf("bash", ["-ec", script], { cwd: project.folder });
  expect(await kubectl(["get", "deployments,services,ingresses", "-n", control, "-o", "name"])).toBe("");

  const kubeconfig = join(project.folder, "us.yaml");
  expect(await kubectl(["auth", "whoami", "--kubeconfig", kubeconfig])).toContain(`:${control}:offshoot`);
  writeFileSync(join(project.folder, "settings.yaml"), settings("far"));
  const deploy = ["deploy", name, "-f", "settings.yaml", "--kubeconfig", kubeconfig];
  const env = { ...process.env, OFFSHOOT_NAMESPACE: control };
  await outputOf(process.execPath, [join(root, "dist", "cli.js"), ...deploy], { cwd: project.folder, env });
  expect(await kubectl(["get", "configmaps", "-n", name, "-o", "name"])).toContain("configmap/settings");
});

test("the chart and the Dockerfile have the versions of the package and its programs", () => {
  const read = (file: string) => readFileSync(join(root, file), "utf8");
  expect(read("deploy/chart/Chart.yaml")).toContain(`appVersion: ${JSON.parse(read("package.json")).version}\n`);
  expect(read("deploy/Dockerfile")).toContain(
    `HELM=${catalog.helm.version}\nARG KUSTOMIZE=${catalog.kustomize.version}\n`,
  );
});
