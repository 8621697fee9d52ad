import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fillText } from "@/lib/manifests/variables";
import { configMapText, deploymentText, objectText, renderText } from "@/test/support/manifests";

const podOf = (deployment: any) => deployment.spec.template.spec;
const secret = (rest: string) => objectText("v1", "Secret", "login", rest);

describe("variables", () => {
  it.each([
    ["${A}-${A}", "a-a"],
    ["[${EMPTY}]", "[]"],
    ["$${A} $${COMMIT}", "${A} ${COMMIT}"],
    ["${LOOP}", "${A} $&"],
    [
      "${HOME} $${HOME} ${A:-b} $A $(A) $$ ${URL} ${toString}",
      "${HOME} $${HOME} ${A:-b} $A $(A) $$ ${URL} ${toString}",
    ],
  ])("%s gives %s", (text, expected) => {
    expect(fillText(text, { A: "a", EMPTY: "", URL: "", LOOP: "${A} $&" })).toBe(expected);
  });

  it("a text is filled in piece by piece, whatever stands beside each and whatever the value holds", () => {
    const others = ["$host", "$(POD_IP)", "${HOME}", "$${HOME}", "${A:-b}", "${ A }", "$$ ", "${ ", "}", "\n", "é"];
    const value = fc.string({ unit: fc.constantFrom("${A}", "$${A}", "$&", "$1", "\\", "x") });
    fc.assert(
      fc.property(fc.array(fc.constantFrom("${A}", "$${A}", ...others)), value, (pieces, A) => {
        const filled = pieces.map((piece) => (piece === "${A}" ? A : piece === "$${A}" ? "${A}" : piece));
        expect(fillText(pieces.join(""), { A })).toBe(filled.join(""));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it("a value arrives as it is, wherever it stands, and never adds structure", async () => {
    const text = configMapText(
      "a",
      `data:\n  plain: \${V}\n  single: '\${V}'\n  double: "\${V}"\n  block: |-\n    \${V}\n  <<: {flow: \${V}}\n  k\${V}: key`,
    );
    const pieces = fc.constantFrom(..."\n\"'\\#{}[],&*!| ", ": ", "- ", "\n---\n", "${V}", "$&", "null", "1", "yes");
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: pieces }), async (V) => {
        const { objects } = await renderText(text, { V });
        expect(objects.map(({ data }) => data)).toEqual([
          { plain: V, single: V, double: V, block: V, flow: V, [`k${V}`]: "key" },
        ]);
      }),
      { seed: 1 },
    );
  });

  it("they work in a kind and a name, where digits stay text", async () => {
    const { object } = await renderText(objectText("v1", "${KIND}", "${NAME}"), { KIND: "ConfigMap", NAME: "0123" });
    expect([object.kind, object.metadata.name]).toEqual(["ConfigMap", "0123"]);
  });

  it("one that has no value stays as written, also inside brackets", async () => {
    expect((await renderText(configMapText("a", "data: {home: ${HOME}}"))).object.data).toEqual({ home: "${HOME}" });
  });
});

describe("Secrets", () => {
  it("stringData is sent as data, and keeps its line", async () => {
    const { object, manifests } = await renderText(
      secret("data:\n  a: |\n    aGVs\n    bG8=\nstringData:\n  b: ${PIN}"),
      { PIN: "1234" },
    );
    expect([object.data, object.stringData]).toEqual([{ a: "aGVsbG8=", b: "MTIzNA==" }, undefined]);
    expect(manifests[0]!.lineOf(["data", "b"])).toBe(10);
  });

  it.each([
    ["data: {password: hunter2!}", "blockers", "not-base64"],
    ["data: {password: ${PLAIN}}", "blockers", "not-base64"],
    ["data: {password: ${LUCKY}}", "warnings", "not-base64"],
    ["data: {password: ${UNSET}}", "blockers", "unfilled-variable"],
    ["stringData: {password: 20202}", "blockers", "wrong-type"],
    ["stringData: {password: a,hunter2}", "warnings", "empty-value"],
    ["stringData: hunter2", "blockers", "wrong-type"],
  ] as const)("%s is reported without the value", async (rest, level, code) => {
    const result = await renderText(secret(rest), { PLAIN: "hunter2", LUCKY: "hunter22" });
    expect(result[level]).toMatchObject([{ code, object: "Secret/login", line: 5 }]);
    expect(JSON.stringify(result[level])).not.toMatch(/hunter2|20202/);
  });
});

describe("repeated items", () => {
  it("the last variable of a name wins, and references keep their meaning", async () => {
    const env =
      "env: [{name: P, value: a}, {name: Q, value: $(P) $$(P)}, {name: P, value: '$(P):b'}, {name: R, value: $(P)}]";
    const { object, warnings } = await renderText(deploymentText(env));
    expect(podOf(object).containers[0].env).toEqual([
      { name: "Q", value: "a $$(P)" },
      { name: "P", value: "a:b" },
      { name: "R", value: "$(P)" },
    ]);
    expect(warnings).toMatchObject([{ line: 13, message: expect.stringContaining("variable P") }]);
  });

  it("two that cannot be made one are a blocker", async () => {
    const env = "env: [{name: P, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: P, value: $(P).local}]";
    expect((await renderText(deploymentText(env))).blockers).toMatchObject([{ code: "repeated-item" }]);
  });

  it("ports and host aliases are merged", async () => {
    const ports = "ports: [{containerPort: 53, name: dns}, {containerPort: 53, protocol: UDP}, {containerPort: 53}]";
    const { object } = await renderText(
      deploymentText(ports, "hostAliases: [{ip: '::1', hostnames: [a]}, {ip: '::1', hostnames: [b]}]"),
    );
    expect(podOf(object).containers[0].ports).toEqual([
      { containerPort: 53, protocol: "UDP" },
      { containerPort: 53, name: "dns" },
    ]);
    expect(podOf(object).hostAliases).toEqual([{ ip: "::1", hostnames: ["a", "b"] }]);
  });
});

it.each(["extensions/v1beta1", "networking.k8s.io/v1beta1"])("a %s Ingress is converted", async (apiVersion) => {
  const spec = `spec:
  backend: {serviceName: web, servicePort: http}
  rules:
    - http:
        paths:
          - {path: /a, backend: {serviceName: a, servicePort: \${PORT}}}
          - {path: /b, pathType: Exact, backend: {resource: {kind: Bucket, name: b}}}`;
  const { object, warnings } = await renderText(objectText(apiVersion, "Ingress", "site", spec), { PORT: "80" });
  const paths = [
    { path: "/a", pathType: "ImplementationSpecific", backend: { service: { name: "a", port: { number: 80 } } } },
    { path: "/b", pathType: "Exact", backend: { resource: { kind: "Bucket", name: "b" } } },
  ];
  expect(object.apiVersion).toBe("networking.k8s.io/v1");
  expect(object.spec).toEqual({
    defaultBackend: { service: { name: "web", port: { name: "http" } } },
    rules: [{ http: { paths } }],
  });
  expect(warnings).toMatchObject([{ code: "converted-ingress", line: 1 }]);
});

describe("what a cluster sets", () => {
  const service = (metadata: string, clusterIP: string) =>
    objectText("v1", "Service", "web", `${metadata}\nspec: {clusterIP: ${clusterIP}}`);

  it("an address written by hand is the user's, and so is being headless", async () => {
    expect((await renderText(service("", "10.0.0.9"))).object.spec).toEqual({ clusterIP: "10.0.0.9" });
    expect((await renderText(service("  uid: abc", "None"))).object.spec).toEqual({ clusterIP: "None" });
  });

  it("an exported address is left out, and the warning lists it", async () => {
    const { object, warnings } = await renderText(service("  uid: abc", "10.0.0.9"));
    expect(object.spec).toEqual({});
    expect(warnings).toMatchObject([
      { code: "server-fields", evidence: ["Service/web: metadata.uid, spec.clusterIP"] },
    ]);
  });

  it("an exported object whose owner is not deployed stays, without its owner", async () => {
    const { object } = await renderText(
      secret("  uid: abc\n  ownerReferences: [{kind: Certificate, name: a, controller: true}]"),
    );
    expect(object.metadata).toEqual({ name: "login" });
  });
});
