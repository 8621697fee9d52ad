import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { checkAgainstSchema } from "@/lib/manifests/checks/validate";
import { explainUnserved } from "@/lib/manifests/checks/unserved";
import { eventually, kubectl, uniqueName } from "@/test/support/kubectl";
import { configMapText, deploymentText, documents, objectText, renderText } from "@/test/support/manifests";

const cluster = connect();
const namespace = uniqueName();
const group = `${namespace}.example.com`;

const definition = (kind: string, fields: string) =>
  objectText(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    `${kind.toLowerCase()}s.${group}`,
    `spec:
  group: ${group}
  scope: Namespaced
  names: {kind: ${kind}, plural: ${kind.toLowerCase()}s}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {${fields}}}}}}`,
  );

const fields =
  "size: {type: integer}, label: {type: string}, free: {type: object, x-kubernetes-preserve-unknown-fields: true}";
const custom = (kind: string, spec: string) => objectText(`${group}/v1`, kind, "one", `spec: ${spec}`);

async function check(text: string) {
  const { manifests } = await renderText(text);
  return checkAgainstSchema(cluster, manifests[0]!);
}

beforeAll(async () => {
  await kubectl(
    ["apply", "-f", "-"],
    documents(objectText("v1", "Namespace", namespace), definition("Widget", fields)),
  );
  await eventually(() => kubectl(["get", "--raw", `/apis/${group}/v1`]));
});

afterAll(async () => {
  await kubectl(["delete", "--wait=false", `namespace/${namespace}`, `crd/widgets.${group}`]);
  cluster.transport.close();
});

describe("a variable takes its field's type", () => {
  it("in Kubernetes' own kinds", async () => {
    const container =
      "<<: {tty: ${ON}, args: [${N}, ${ON}], resources: {limits: {cpu: ${N}}}, livenessProbe: {tcpSocket: {port: 80${N}}}, readinessProbe: {tcpSocket: {port: ${NAME}}}}";
    const pod = "volumes: [{name: keys, secret: {secretName: ${N}, defaultMode: ${MODE}}}]";
    const { object } = await renderText(
      deploymentText(container, pod, 'replicas: "${N}"'),
      { N: "2", ON: "true", NAME: "http", MODE: "0440" },
      cluster,
    );
    expect(object.spec.replicas).toBe(2);
    expect(object.spec.template.spec).toMatchObject({
      containers: [
        {
          tty: true,
          args: ["2", "true"],
          resources: { limits: { cpu: "2" } },
          livenessProbe: { tcpSocket: { port: 802 } },
          readinessProbe: { tcpSocket: { port: "http" } },
        },
      ],
      volumes: [{ secret: { secretName: "2", defaultMode: 0o440 } }],
    });
  });

  it("in a custom kind, whether its CRD is in the cluster or in the manifests", async () => {
    const spec = "{size: ${N}, label: ${N}, free: {a: ${N}}}";
    const { objects } = await renderText(
      documents(custom("Widget", spec), custom("Gadget", spec), definition("Gadget", fields)),
      { N: "3" },
      cluster,
    );
    const typed = { size: 3, label: "3", free: { a: "3" } };
    expect([objects[0].spec, objects[1].spec]).toEqual([typed, typed]);
  });

  it("and a value that does not fit is reported, not guessed", async () => {
    const { manifests } = await renderText(deploymentText("", "", "replicas: ${N}"), { N: "two" }, cluster);
    expect(await checkAgainstSchema(cluster, manifests[0]!)).toMatchObject([
      { code: "wrong-type", field: "spec.replicas", line: 15 },
    ]);
  });
});

describe("what reaches the cluster", () => {
  it("is a 64-bit integer to its last digit, there and back", async () => {
    const { object } = await renderText(custom("Widget", "{size: 9007199254740993}"));
    const live = await cluster.apply({ ...object, metadata: { name: "one", namespace } });
    expect(live.spec).toEqual(object.spec);
    expect(await kubectl(["-n", namespace, "get", `widgets.${group}/one`, "-o", "jsonpath={.spec.size}"])).toBe(
      "9007199254740993",
    );
  });

  it("is text with characters that YAML would fold or refuse", async () => {
    const { object } = await renderText(configMapText("odd", String.raw`data: {a: "\N \x7f \x9f \L \uffff"}`));
    const live = await cluster.apply({ ...object, metadata: { name: "odd", namespace } }, { dryRun: true });
    expect(live.data).toEqual({ a: "\u0085 \u007f \u009f \u2028 \uffff" });
  });
});

describe("fields", () => {
  it("all that are wrong are reported at once, each with its line", async () => {
    const problems = await check(
      deploymentText("env: [{name: PIN, value: 20202}]", "ports: {containerPort: 3306}", "replica: 2"),
    );
    expect(problems.map(({ code, line, field }) => [code, line, field])).toEqual([
      ["wrong-type", 13, "spec.template.spec.containers[name=app].env[name=PIN].value"],
      ["misplaced-field", 14, "spec.template.spec.ports"],
      ["unknown-field", 15, "spec.replica"],
    ]);
    expect(JSON.stringify(problems)).not.toContain("20202");
  });

  it.each([
    ["Did you mean imagePullPolicy?", deploymentText("image_pull_policy: Always")],
    ["Did you mean spec.replicas?", deploymentText("replicas: 2")],
    ["containers[name=app].resources.limits?", deploymentText("limits: {cpu: 1}")],
    ["Did you mean spec.template.spec.containers[].ports?", deploymentText("", "ports: [{containerPort: 1}]")],
    ["Did you mean metadata.labels?", configMapText("a", "labels: {a: b}")],
    ["Did you mean size?", custom("Widget", "{szie: 1, free: {any: thing}}")],
    ["must be a list", deploymentText("env: {A: b}")],
    ["is not a quantity", deploymentText("resources: {limits: {memory: 1GB}}")],
    ["${COUNT} has no value", deploymentText("", "", "replicas: ${COUNT}")],
    [
      "same port and protocol",
      objectText("v1", "Service", "a", "spec: {ports: [{port: 80}, {port: 80, protocol: TCP}]}"),
    ],
  ])("a wrong one is told: %s", async (message, text) => {
    expect(await check(text)).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

it.each([
  ["batch/v1beta1", "CronJob", "unserved-version", "Write apiVersion: batch/v1."],
  ["extensions/v1beta1", "Deployment", "unserved-version", "Write apiVersion: apps/v1. It needs spec.selector"],
  ["apps/v1", "Deploymnet", "unknown-kind", "Write kind: Deployment."],
  ["policy/v1beta1", "PodSecurityPolicy", "removed-kind", "Pod Security Admission"],
  ["serving.knative.dev/v1", "Service", "missing-crd", "Install what provides serving.knative.dev"],
])("%s %s is explained", async (apiVersion, kind, code, fix) => {
  const { manifests } = await renderText(objectText(apiVersion, kind, "a"));
  expect(await explainUnserved(cluster, manifests[0]!)).toMatchObject({
    code,
    file: "app.yaml",
    fix: expect.stringContaining(fix),
  });
});
