import { describe, expect, it } from "vitest";
import { connect } from "@/lib/kube/cluster";
import { render } from "@/lib/manifests/render";
import { archiveOf, chartText } from "@/test/support/charts";
import { configMapText, folderOf, objectText } from "@/test/support/manifests";

const cluster = connect();
const ENCRYPTED = "ENC[AES256_GCM,data:c2VjcmV0,iv:aXY=,tag:dGFn,type:str]";
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"ab".repeat(32)}\nsize 12345\n`;

type Files = Record<string, string | Buffer>;

async function blockersOf(files: Files, variables = {}, settings = {}) {
  const { blockers } = await render(cluster, { paths: ["."], root: await folderOf(files) }, variables, settings);
  return blockers.map(({ code, file }) => [code, file]);
}

const secretText = (rest: string) => objectText("v1", "Secret", "login", rest);
const chartOf = (template: string, files: Files = {}) => ({
  "Chart.yaml": chartText("app"),
  "templates/a.yaml": template,
  ...files,
});
const printing = (action: string) => configMapText("a", `data: {key: {{ ${action} | quote }}}`);
const hashing = printing(".Values.password | sha256sum");
const sopsSecret = (value: string) =>
  objectText("isindir.github.com/v1alpha3", "SopsSecret", "a", `spec: {a: "${value}"}`);

describe("SOPS ciphertext is a blocker", () => {
  it.each<[string, Files, string]>([
    ["stringData", { "a.yaml": secretText(`stringData:\n  password: ${ENCRYPTED}`) }, "a.yaml"],
    ["data", { "a.yaml": secretText(`data:\n  password: ${ENCRYPTED}`) }, "a.yaml"],
    ["base64", { "a.yaml": secretText(`data:\n  password: ${btoa(`PASSWORD=${ENCRYPTED}`)}`) }, "a.yaml"],
    ["a file that is encrypted whole", { "a.yaml": objectText(ENCRYPTED, ENCRYPTED, ENCRYPTED) }, "a.yaml"],
    ["a file that is no manifest", { "a.yaml": `password: ${ENCRYPTED}` }, "a.yaml"],
    [
      "a generator's file",
      { "kustomization.yaml": "secretGenerator: [{name: a, files: [a.json]}]", "a.json": `{"data": "${ENCRYPTED}"}` },
      "kustomization.yaml",
    ],
    ["a value that a chart hashes", chartOf(hashing, { "values.yaml": `password: ${ENCRYPTED}` }), "values.yaml"],
    ["a file that a chart prints", chartOf(printing('.Files.Get "a"'), { a: ENCRYPTED }), "templates/a.yaml"],
  ])("in %s", async (_, files, file) => {
    expect(await blockersOf(files)).toEqual([["sops-encrypted", file]]);
  });

  it("in a deploy's values, and in a parameter", async () => {
    const values = { files: [{ path: "secrets.yaml", text: `password: ${ENCRYPTED}` }] };
    expect(await blockersOf(chartOf(hashing), {}, { values })).toEqual([["sops-encrypted", "secrets.yaml"]]);
    const variables = { PASSWORD: ENCRYPTED };
    const chart = chartOf(hashing, { "values.yaml": "password: ${PASSWORD}" });
    expect(await blockersOf(chart, variables)).toEqual([["sops-encrypted", undefined]]);
    const plain = { "a.yaml": secretText("stringData: {a: '${PASSWORD}'}") };
    expect(await blockersOf(plain, variables)).toEqual([["sops-encrypted", "a.yaml"]]);
  });

  it("but not in an operator's own kind, in a file that nothing reads, or by its name alone", async () => {
    const script = configMapText("a", "data: {check: 'grep -F ENC[AES256_GCM,data: secrets.yaml'}");
    expect(await blockersOf({ "a.yaml": sopsSecret(ENCRYPTED), "b.yaml": script })).toEqual([]);
    const files = { "values.yaml": `a: ${ENCRYPTED}`, "secrets.yaml": `b: ${ENCRYPTED.replace("c2Vj", "b3Ro")}` };
    expect(await blockersOf(chartOf(sopsSecret("{{ .Values.a }}"), files))).toEqual([]);
  });
});

it("a file that git-crypt has not unlocked is a blocker", async () => {
  const key = Buffer.from("\0GITCRYPT\0\xff\x01", "latin1");
  expect(await blockersOf({ "a.yaml": key })).toEqual([["git-crypt-encrypted", "a.yaml"]]);
  expect(await blockersOf({ "kustomization.yaml": "secretGenerator: [{name: a, files: [key]}]", key })).toEqual([
    ["git-crypt-encrypted", "kustomization.yaml"],
  ]);
});

it("a Secret's value that is one variable with no value is a blocker, and a script that has one is not", async () => {
  const files = { "a.yaml": secretText("stringData: {a: '${PASSWORD}', script: 'cd ${HOME}'}") };
  expect(await blockersOf(files)).toEqual([["unfilled-variable", "a.yaml"]]);
  expect(await blockersOf(files, { PASSWORD: "${PASSWORD}" })).toEqual([]);
  const chart = chartOf(secretText("data: {a: {{ b64enc .Values.a }}}"), { "values.yaml": "a: ${PASSWORD}" });
  expect(await blockersOf(chart)).toEqual([["unfilled-variable", "templates/a.yaml"]]);
});

describe("a Git LFS pointer is a blocker", () => {
  const generating = (field: string) => ({
    "kustomization.yaml": `configMapGenerator: [{name: a, ${field}: [seed]}]`,
    seed: POINTER,
  });
  const bundle = secretText('data: {{- (.Files.Glob "files/*").AsSecrets | nindent 2 }}');

  it.each<[string, Files, string]>([
    ["a manifest", { "a.yaml": POINTER }, "a.yaml"],
    ["a generator's file", generating("files"), "seed"],
    ["a generator's variables", generating("envs"), "seed"],
    ["a chart's values", chartOf(configMapText(), { "values.yaml": POINTER }), "values.yaml"],
    ["a packed subchart", chartOf(configMapText(), { "charts/db-1.0.0.tgz": POINTER }), "charts/db-1.0.0.tgz"],
    ["files that a chart prints", chartOf(bundle, { "files/a": POINTER }), "templates/a.yaml"],
    ["a file that a chart parses", chartOf(printing('(.Files.Get "a" | fromYaml).b'), { a: POINTER }), "a"],
  ])("in place of %s", async (_, files, file) => {
    expect(await blockersOf(files)).toEqual([["lfs-pointer", file]]);
  });

  it("inside a packed subchart that prints it", async () => {
    const archive = await archiveOf("db", {
      ...chartOf(bundle, { "files/a": POINTER }),
      "Chart.yaml": chartText("db"),
    });
    const blockers = await blockersOf(chartOf(configMapText(), { "charts/db-1.0.0.tgz": archive }));
    expect(blockers).toEqual([["lfs-pointer", "charts/db/templates/a.yaml"]]);
  });

  it("but not where nothing reads it", async () => {
    expect(await blockersOf({ "a.yaml": configMapText(), "logo.png": POINTER })).toEqual([]);
    expect(await blockersOf(chartOf(printing('.Files.Get "a"'), { a: "text", "logo.png": POINTER }))).toEqual([]);
  });
});
