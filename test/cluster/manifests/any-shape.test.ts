import fc from "fast-check";
import { afterAll, expect, it } from "vitest";
import { parse } from "yaml";
import { connect } from "@/lib/kube/cluster";
import { setAt, type Path } from "@/lib/kube/path";
import { checkAgainstSchema } from "@/lib/manifests/checks/validate";
import { Problem } from "@/lib/model/problem";
import { findWarnings } from "@/lib/stack/warnings/find";
import { uniqueName } from "@/test/support/kubectl";
import { deploymentText, objectText, renderText } from "@/test/support/manifests";

const cluster = connect();
afterAll(() => cluster.transport.close());

const exported =
  "  uid: a\n  labels: {a: b}\n  annotations: {a: b}\n  finalizers: [a]\n  ownerReferences: [{kind: A, name: a, controller: true}]";
const samples = [
  deploymentText(
    "env: [{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {name: login, key: a}}}]\n          ports: [{containerPort: 80, name: http}, {containerPort: 80}]",
    "hostAliases: [{ip: a, hostnames: [a]}, {ip: a}]\n      volumes: [{name: a, secret: {secretName: login, items: [{key: a}]}}]",
    "replicas: 1",
  ),
  objectText("v1", "Secret", "login", "data: {a: YQ==}\nstringData: {b: b}"),
  objectText(
    "v1",
    "Service",
    "web",
    `${exported}\nspec: {clusterIP: a, selector: {app: web}, ports: [{port: 80, targetPort: http}]}`,
  ),
  objectText(
    "extensions/v1beta1",
    "Ingress",
    "site",
    "spec: {tls: [{secretName: login}], rules: [{http: {paths: [{backend: {serviceName: web, servicePort: 80}}]}}]}",
  ),
].map((text) => parse(text));

function pathsIn(value: unknown, path: Path): Path[] {
  if (typeof value !== "object" || value === null) return [path];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return [path, ...entries.flatMap(([key, child]) => pathsIn(child, [...path, key]))];
}

it("a value of the wrong shape, in any field, gives problems and never a crash", async () => {
  const paths = samples.flatMap((sample, index) => pathsIn(sample, [index]));
  const values = [null, "", "a b/c", "${N}", "${UNSET}", 7, true, [], [null], ["a"], [[]], [{}], {}, { a: [] }];
  const target = { environment: "mine", namespace: uniqueName(), pruned: [] };
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...paths), fc.constantFrom(...values), async (path, value) => {
      const objects = structuredClone(samples);
      setAt(objects, path, value);
      const text = objects.map((object) => JSON.stringify(object)).join("\n---\n");
      const { manifests, warnings, blockers } = await renderText(text, { N: "2" }, cluster);
      const changed = manifests.filter(({ lineOf }) => lineOf([]) === 2 * Number(path[0]) + 1);
      const mistakes = await Promise.all(changed.map((manifest) => checkAgainstSchema(cluster, manifest)));
      for (const found of [
        ...warnings,
        ...blockers,
        ...mistakes.flat(),
        ...(await findWarnings(cluster, manifests, target)),
      ]) {
        expect(Problem.parse(found)).toMatchObject({ file: "app.yaml", line: expect.any(Number) });
      }
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) },
  );
});
