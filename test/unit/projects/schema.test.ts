import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configSchema } from "@/lib/config/json-schema";
import { load } from "./fixtures";

const root = join(import.meta.dirname, "..", "..", "..");
const schema: any = configSchema();
const validate = new Ajv().compile(schema);
const faults = (text: string) => (validate(parse(text, { merge: true })) ? [] : validate.errors);
const shop = (more: string) => `projects:\n  shop:\n    source: {git: ./shop}\n    ${more}\n`;

test("an editor accepts the example and each whole file in the docs", () => {
  const pages = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  const blocks = pages.flatMap((name) => readFileSync(join(root, "docs", name), "utf8").split(/^```(?:yaml)?\n/m));
  const files = blocks.filter((block) => /^projects:\n {2}\w+:\n {4}source:/m.test(block));
  expect(files.length).toBeGreaterThan(1);
  for (const text of [...files, readFileSync(join(root, "examples/offshoot.yaml"), "utf8")])
    expect(faults(text), text).toEqual([]);
});

test.each([
  ["manifests: deploy", true],
  ["manifests: [a, b]", true],
  ["labels: {version: 1.10, canary: true}", true],
  ["ttl:", true],
  ["ttl: 1h 30m", true],
  ["parameters: {A: , B: {type: number, default: 1, required: no}}", true],
  ["consent: {replace: true}", true],
  ["helm: {values: {a: [1, {b: null}]}, repositories: [https://charts.example.com]}", true],
  ["policies: {resourceQuota: {hard: {pods: 4}}}", true],
  ["forge: {type: git}\nx-shared: {a: b}\nexpiry: {warnBefore: 0}", true],
  ["manifest: deploy", false],
  ["ttl: soon", false],
  ["ttl: 3", false],
  ["namespace: My_Namespace", false],
  ["labels: [a]", false],
  ["caps: {environments: many}", false],
  ["parameters: {A: {type: integer}}", false],
  ["parameters: {A: {required: perhaps}}", false],
  ["forge: {type: bitbucket}", false],
  ["forge: {launch: manual}", false],
  ["roles: {owner: {groups: [a]}}", false],
])("an editor and Offshoot agree on %j", async (more, isGood) => {
  const loads = await load(shop(more)).then(Boolean, () => false);
  expect({ editor: faults(shop(more))?.length === 0, loads }).toEqual({ editor: isGood, loads: isGood });
});

test("each key of the file and of a project has help", () => {
  const keys = { ...schema.properties, ...schema.properties.projects.additionalProperties.properties };
  expect(Object.keys(keys).filter((key) => !keys[key].description)).toEqual([]);
});
