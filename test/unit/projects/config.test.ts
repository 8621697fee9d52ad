import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { resolveParameters } from "@/lib/config/parameters";
import { projectInfo } from "@/lib/config/project";
import { Projects } from "@/lib/config/projects";
import { folder, load, refusal } from "./fixtures";

const clean = `projects:
  shop:
    source: {git: "https://gitlab.example.com/acme/shop.git", tokenEnv: SHOP_TOKEN}
    manifests: deploy/review
    url: https://\${ENVIRONMENT}.review.example.com
    labels: {team: checkout, version: 1.10}
    ttl: 3d
    allow:
    consent: {replace: [Service, StatefulSet/db]}
    parameters:
      DATASET: {description: Données, options: [small, full], default: small}
      REPLICAS: {type: number, default: 1}
      DEBUG: {type: boolean}
      TICKET: {pattern: '[A-Z]+-\\d+', required: false}
      API_KEY: {type: secret, pattern: 'key-.+', default: key-default}
`;

const faults = async (text: string) =>
  (await refusal(load(text))).problems.map(({ line, message, fix }) => `${line}: ${message} ${fix}`);

describe("offshoot.yaml", () => {
  it("gives each project with its defaults, and values as they were written", async () => {
    expect((await load(clean)).require("shop")).toMatchObject({
      manifests: ["deploy/review"],
      labels: { team: "checkout", version: "1.10" },
      allow: { kinds: [], namespaces: [] },
      consent: { replace: ["Service", "StatefulSet/db"] },
      images: {},
    });
  });

  it.each(
    Object.entries({
      "Windows line endings and a byte order mark": `\ufeff${clean.replaceAll("\n", "\r\n")}`,
      "UTF-16": Buffer.from(`\ufeff${clean}`, "utf16le"),
      "no-break spaces": clean.replace(/^ +/gm, (spaces) => "\u00a0".repeat(spaces.length)),
      "a Markdown fence": `\`\`\`yaml\n${clean}\`\`\`\n`,
      "a type in capitals": clean.replace("type: number", "type: Number"),
      "document markers": `---\n${clean}---\n`,
      anchors: `x-usual: &usual {ttl: 3d}\n${clean.replace("ttl: 3d", "<<: *usual")}`,
    }),
  )("means the same with %s", async (_name, text) =>
    expect((await load(text)).all()).toEqual((await load(clean)).all()),
  );

  it("starts relative paths from its own folder", async () => {
    const root = folder({ "a/o.yaml": "projects: {a: {source: {directory: ./x}}, b: {source: {git: ../y}}}" });
    expect((await Projects.load(join(root, "a/o.yaml"))).all().map(({ source }) => source)).toEqual([
      { directory: join(root, "a/x") },
      { git: join(root, "y") },
    ]);
  });

  it("reports every fault at once, each with its line, key and fix", async () => {
    const text = `projects:
  shop:
    source: {directory: .}
    manifest: deploy
    ttl: 3
    labels: [a]
    helm: {valueFiles: [a]}
    parameters:
      COMMIT: {}
      SIZE: {options: [small, full], default: smal}
  Other:
    manifests: ../up
discover: [{namespace: review}]
`;
    expect(await faults(text)).toEqual(
      [
        /^4: projects.shop.manifest is not a key.*Did you mean "manifests"/,
        /^5: projects.shop.ttl is "3", which is not a duration.*3d/,
        /^6: projects.shop.labels must be a map/,
        /^7: projects.shop.helm.valueFiles is not a key.*Did you mean "valuesFiles"/,
        /^9: .*COMMIT is not a name that a parameter can have/,
        /^10: .*SIZE.default must be one of small, full. Did you mean "small"/,
        /^11: projects.Other.source is missing/,
        /^11: projects.Other is not a name/,
        /^12: .*manifests.* not a path inside the source/,
        /^13: discover.0 needs either namespace with groupBy/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  it.each([
    ["projects:\n\tshop: {}", /^2: .*spaces, not tabs/],
    ["projects:\n  shop: {source: {directory: .}, url: https://${HOST}}", /^2: .*in quotes/],
    ["projects:\n  shop:\n    source: {directory: “./a”}", /^3: .*curly quotes/],
    ["projects:\n  shop: *usual", /^2: No anchor &usual/],
    ["projects: &a\n  shop: *a", /is not a key|is missing/],
    ["projects: {}\n---\nprojects: {}", /^3: A second YAML document/],
    ["- shop", /^1: The file must be a map/],
  ])("explains %j", async (text, explanation) => expect((await faults(text))[0]).toMatch(explanation));

  it("refuses a token that is written in it, without repeating it", async () => {
    const said = await faults(
      "projects: {a: {source: {git: 'https://ci:glpat-abc@example.com/a', tokenEnv: glpat-abc}}}",
    );
    expect(said).toHaveLength(2);
    expect(said.join()).not.toContain("glpat");
  });

  it("says so when it is missing, or lacks the project", async () => {
    expect((await refusal(Projects.load(join(folder(), "none.yaml")))).message).toContain("does not exist");
    const projects = await load(clean);
    expect(() => projects.require("shpo")).toThrow(
      expect.objectContaining({ fix: expect.stringContaining('mean "shop"') }),
    );
  });
});

describe("parameters", () => {
  const shop = async () => (await load(clean)).require("shop");

  it("take what is given, then the last deploy's value, then the default", async () => {
    const given = { DEBUG: "Yes", EXTRA: 7, API_KEY: "(hidden)" };
    expect(
      resolveParameters(await shop(), given, { DATASET: "full", DEBUG: "false", API_KEY: "key-1", OLD: "x" }),
    ).toEqual({
      values: { DATASET: "full", REPLICAS: "1", DEBUG: "true", TICKET: "", API_KEY: "key-1", EXTRA: "7", OLD: "x" },
      secretNames: ["API_KEY"],
      blockers: [],
    });
  });

  const declaring = (parameter: string) => `projects: {shop: {source: {directory: .}, parameters: {A: ${parameter}}}}`;
  const resolved = async (parameter: string, given = {}) =>
    resolveParameters((await load(declaring(parameter))).require("shop"), given, {});

  it("take a secret's default from the environment, and need a value where that has none", async () => {
    vi.stubEnv("PAYMENT_KEY", "key-2\n");
    expect((await resolved("{type: secret, defaultEnv: PAYMENT_KEY}")).values).toEqual({ A: "key-2" });
    expect(await faults(declaring("{defaultEnv: PAYMENT_KEY}"))).toEqual([
      expect.stringContaining("only for a secret"),
    ]);
    vi.unstubAllEnvs();
    expect((await resolved("{type: secret, defaultEnv: PAYMENT_KEY}")).blockers).toMatchObject([
      { code: "missing-parameter" },
    ]);
  });

  it("match a pattern with Unicode's classes as the form does", async () => {
    expect((await resolved("{pattern: '\\p{L}+'}", { A: "Größe" })).blockers).toEqual([]);
    expect((await resolved("{pattern: '\\p{L}+'}", { A: "p{L}" })).blockers).toHaveLength(1);
  });

  it("are all checked at once, and a secret's value is never shown", async () => {
    const given = {
      COMMIT: "a",
      "a-b": "",
      REPLICAS: "1,5",
      DEBUG: "maybe",
      TICKET: "A-1 and",
      API_KEY: "wrong-secret",
    };
    const { blockers } = resolveParameters(await shop(), given, { DATASET: "retired" });
    expect(blockers.map(({ field }) => field)).toEqual([
      "COMMIT",
      undefined,
      "DATASET",
      "REPLICAS",
      "DEBUG",
      "TICKET",
      "API_KEY",
    ]);
    expect(JSON.stringify([blockers, projectInfo(await shop())])).not.toMatch(/wrong-secret|key-default/);
  });

  it("with no default must be given", async () => {
    const project = (await load("projects:\n a:\n  source: {directory: .}\n  parameters:\n   NAME:\n")).require("a");
    for (const given of [{}, { NAME: "" }] as Record<string, string>[])
      expect(resolveParameters(project, given, {}).blockers).toMatchObject([{ code: "missing-parameter" }]);
  });

  it("can have any valid name when there is no project", () => {
    expect(resolveParameters(undefined, { HOST: "db", constructor: "x" }, {}).values).toEqual({
      HOST: "db",
      constructor: "x",
    });
  });
});
