import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "@/lib/kube/cluster";
import type { ObjectRef } from "@/lib/model/plan";
import { takenHosts } from "@/lib/stack/confine/taken-hosts";
import { findWarnings } from "@/lib/stack/warnings/find";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import {
  configMapText,
  deploymentText,
  documents,
  folderOf,
  noCluster,
  objectText,
  renderText,
} from "@/test/support/manifests";

const cluster = connect();
const namespace = uniqueName();
const elsewhere = `${namespace}-other`;

async function warningsFor(texts: string[], { on = cluster, pruned = [] as ObjectRef[], within = namespace } = {}) {
  const { manifests, blockers } = await renderText(documents(...texts));
  expect(blockers).toEqual([]);
  for (const { object } of manifests) object.metadata.namespace = within;
  const stack = { name: "mine", id: "id", namespace: within };
  const { warnings } = await takenHosts(on, { stack, manifests, pruned });
  return [...(await findWarnings(on, manifests, { environment: "mine", namespace: within, pruned })), ...warnings];
}

const reads = (name: string, key = "password", more = "") =>
  deploymentText(`env: [{name: A, valueFrom: {secretKeyRef: {name: ${name}, key: ${key}${more}}}}]`);
const secret = (name: string) => objectText("v1", "Secret", name, "stringData: {password: hunter2}");
const service = (selector: string, port = "{port: 80}") =>
  objectText("v1", "Service", "web", `spec: {selector: {${selector}}, ports: [${port}]}`);
const ingress = (spec: string, metadata = "") =>
  objectText("networking.k8s.io/v1", "Ingress", "site", `${metadata}\nspec: {${spec}}`);
const backend = (name: string, port: number) => `defaultBackend: {service: {name: ${name}, port: {number: ${port}}}}`;
const hosts = (...names: string[]) => `rules: [${names.map((name) => `{host: ${name}.${namespace}.test}`)}]`;
const labelled = (environment: string) => `  labels: {offshoot.dev/environment: ${environment}}`;
const pod = (name: string, labels: string) =>
  objectText("v1", "Pod", name, `  labels: {${labels}}\nspec: {containers: [{name: a, image: a}]}`);

beforeAll(async () => {
  await kubectl(
    ["apply", "-f", "-"],
    documents(...[namespace, elsewhere].map((name) => objectText("v1", "Namespace", name))),
  );
  await eventually(() => cluster.request({ path: `/api/v1/namespaces/${namespace}/serviceaccounts/default` }));
  await kubectl(
    ["-n", namespace, "apply", "-f", "-"],
    documents(
      secret("planted"),
      pod("theirs", "app: theirs"),
      pod("web-abc", "app: former, offshoot.dev/environment: mine"),
      ingress(hosts("near"), labelled("neighbour")),
      ingress(hosts("own"), labelled("mine")).replace("name: site", "name: own"),
      objectText("v1", "ServiceAccount", "ci"),
      objectText(
        "rbac.authorization.k8s.io/v1",
        "Role",
        "ingresses",
        "rules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}]",
      ),
      objectText(
        "rbac.authorization.k8s.io/v1",
        "RoleBinding",
        "ci",
        "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingresses}\nsubjects: [{kind: ServiceAccount, name: ci}]",
      ),
    ),
  );
  await kubectl(["-n", elsewhere, "apply", "-f", "-"], ingress(hosts("a", "b", "c", "far"), labelled("stranger")));
});

afterAll(async () => {
  await kubectl(["delete", "namespace", "--wait=false", namespace, elsewhere]);
  cluster.transport.close();
});

describe("a plan warns of", () => {
  it.each([
    ["missing-secret", 'Did you mean "login"?', [reads("logon"), secret("login")]],
    ["missing-secret-key", 'Did you mean "password"?', [reads("login", "PASSWORD"), secret("login")]],
    ["missing-secret-key", "no key token", [reads("planted", "token")]],
    ["missing-secret", "Private images", [deploymentText("", "imagePullSecrets: [{name: registry}]")]],
    [
      "missing-configmap",
      "settings",
      [
        deploymentText(
          "envFrom: [{configMapRef: {name: settings}}]",
          "volumes: [{name: a, configMap: {name: settings}}]",
        ),
      ],
    ],
    [
      "missing-configmap-key",
      "no key b",
      [
        deploymentText("", "volumes: [{name: a, configMap: {name: settings, items: [{key: b, path: b}]}}]"),
        configMapText(),
      ],
    ],
    ["missing-service-account", "robot", [deploymentText("", "serviceAccountName: robot")]],
    [
      "missing-claim",
      "uploads",
      [deploymentText("", "volumes: [{name: a, persistentVolumeClaim: {claimName: uploads}}]")],
    ],
    ["service-selects-nothing", "app=frontend", [deploymentText(), service("app: frontend")]],
    ["service-selects-nothing", "app=former", [deploymentText(), service("app: former")]],
    ["missing-port", "no port named http", [deploymentText(), service("app: web", "{port: 80, targetPort: http}")]],
    ["missing-service", "Service api", [ingress(backend("api", 80))]],
    ["missing-port", "no port 8080", [deploymentText(), service("app: web"), ingress(backend("web", 8080))]],
    ["missing-secret", "certificate", [ingress("tls: [{secretName: tls}]")]],
    ["host-taken", "environment neighbour", [ingress(hosts("near"))]],
    ["host-taken", "environment stranger", [ingress(hosts("far"))]],
    ["name-too-long", "53 characters", [objectText("apps/v1", "StatefulSet", "a".repeat(53))]],
    ["unfilled-variable", "${TAG}", [deploymentText().replace("web:1", "web:${TAG}")]],
    ["unfilled-variable", "${WHO}", [configMapText("for-${WHO}")]],
    [
      "retired-annotation",
      "successor is cert-manager.io/cluster-issuer",
      [ingress("", "  annotations: {certmanager.k8s.io/cluster-issuer: a}")],
    ],
  ])("%s: %s", async (code, words, texts) => {
    const warnings = await warningsFor(texts);
    expect(warnings).toMatchObject([
      { code, file: "app.yaml", line: expect.any(Number), message: expect.stringContaining(words) },
    ]);
    expect(JSON.stringify(warnings)).not.toMatch(/hunter2|aHVudGVyMg/);
  });

  it("a Secret that is there now, and that this deploy deletes", async () => {
    const pruned = [{ apiVersion: "v1", kind: "Secret", namespace, name: "planted" }];
    expect(await warningsFor([reads("planted")], { pruned })).toMatchObject([
      { message: expect.stringContaining("deletes it"), line: 13 },
    ]);
  });

  it("what is missing from a namespace that does not exist yet", async () => {
    const warnings = await warningsFor([reads("planted"), service("app: theirs")], { within: `${namespace}-new` });
    expect(warnings.map(({ code }) => code)).toEqual(["missing-secret", "service-selects-nothing"]);
    expect(warnings[0]!.fix).toContain("`copy` list");
  });
});

describe("a plan does not warn of", () => {
  it.each([
    ["a Secret that is in the namespace", [reads("planted")]],
    ["a Service for somebody else's pods", [service("app: theirs")]],
    ["the environment's own host", [ingress(hosts("own"))]],
  ])("%s", async (_, texts) => {
    expect(await warningsFor(texts)).toEqual([]);
  });

  it.each([
    ["what the manifests provide", [reads("login"), secret("login"), service("app: web"), ingress(backend("web", 80))]],
    ["an optional reference", [reads("absent", "a", ", optional: true")]],
    [
      "what every namespace has",
      [deploymentText("envFrom: [{configMapRef: {name: kube-root-ca.crt}}]", "serviceAccountName: default")],
    ],
    [
      "a Certificate's Secret",
      [reads("tls"), objectText("cert-manager.io/v1", "Certificate", "a", "spec: {secretName: tls}")],
    ],
    ["an issued Ingress's Secret", [ingress("tls: [{secretName: tls}]", "  annotations: {cert-manager.io/issuer: a}")]],
    [
      "an ExternalSecret's",
      [reads("db"), objectText("external-secrets.io/v1", "ExternalSecret", "a", "spec: {target: {name: db}}")],
    ],
    ["a SealedSecret's", [reads("db"), objectText("bitnami.com/v1alpha1", "SealedSecret", "db")]],
    [
      "what an operator makes",
      [reads("db-app"), service("cnpg.io/cluster: db"), objectText("postgresql.cnpg.io/v1", "Cluster", "db")],
    ],
    ["a label that pods get later", [deploymentText(), service("app: web, apps.kubernetes.io/pod-index: '0'")]],
    ["a Service with no selector", [service("")]],
    ["a shell's variable", [deploymentText("args: [echo ${HOME}]")]],
  ])("%s, and asks the cluster nothing", async (_, texts) => {
    expect(await warningsFor(texts, { on: noCluster })).toEqual([]);
  });
});

it("an account with few rights is told what it can see, and nothing false", async () => {
  const config = JSON.parse(await kubectl(["config", "view", "--raw", "--flatten", "--minify", "-o", "json"]));
  config.users[0].user = { token: (await kubectl(["-n", namespace, "create", "token", "ci"])).trim() };
  const kubeconfig = join(await folderOf({}), "kubeconfig");
  await writeFile(kubeconfig, JSON.stringify(config));
  const on = connect({ kubeconfig });
  const warnings = await warningsFor([reads("absent"), service("app: theirs"), ingress(hosts("near", "far"))], { on });
  on.transport.close();
  expect(warnings).toMatchObject([{ code: "host-taken", message: expect.stringContaining("neighbour") }]);
});
