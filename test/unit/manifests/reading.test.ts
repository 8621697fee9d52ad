import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { parseExact, stringifyExact } from "@/lib/kube/json";
import { problemAt } from "@/lib/manifests/manifest";
import { documentsOf } from "@/lib/manifests/yaml/documents";
import { configMapText, deploymentText, documents, objectText, renderText } from "@/test/support/manifests";

const json = (name: string) =>
  JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { a: '}{"' } }, null, "\t");
const data = (lines: string) => configMapText("settings", `data:\n${lines}`);

describe("documents", () => {
  it.each([
    ["between empty documents", `---\n# nothing\n---\n${configMapText("a")}--- # next\n${configMapText("b")}---`],
    ["with end markers and a directive", `%YAML 1.1\n---\n${configMapText("a")}...\n---\n${configMapText("b")}...\n`],
    ["joined with their byte order marks", `\ufeff${configMapText("a")}\ufeff---\n${configMapText("b")}`],
    ["as JSON objects in a row", json("a") + json("b")],
    ["as JSON between markers", `${json("a")}\n---\n${json("b")}`],
    ["in nested Lists", `{"kind": "List", "items": [${json("a")}, {"kind": "List", "items": [${json("b")}]}]}`],
    ["in a typed list", "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n- metadata: {name: b}"],
  ])("are read %s", async (_, text) => {
    const { objects, warnings, blockers } = await renderText(text);
    expect(objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual(["ConfigMap/a", "ConfigMap/b"]);
    expect([...warnings, ...blockers]).toEqual([]);
  });

  it.each([
    ["YAML", (list: unknown) => stringify(list, { indentSeq: false })],
    ["indented YAML", (list: unknown) => stringify(list)],
    ["JSON", (list: unknown) => JSON.stringify(list, null, 4)],
  ])("a long List in %s is cut into its items, which keep their lines", async (_, print) => {
    const script = `items:\n- "a" }]\n${"x".repeat(5000)}\n`;
    const items = Array.from({ length: 30 }, (_, n) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: `c${n}` },
      data: { script },
    }));
    const text = print({ apiVersion: "v1", items, kind: "List", metadata: { resourceVersion: "" } });
    const { objects, manifests } = await renderText(text);
    expect([...documentsOf(text)]).toHaveLength(30);
    expect(objects).toEqual(items);
    expect(text.split("\n")[manifests[29]!.lineOf(["metadata", "name"])! - 1]).toContain("c29");
  });

  it("a custom kind whose name ends in List is an object", async () => {
    const { object } = await renderText(objectText("example.com/v1", "AllowList", "office", "spec: {ips: [a]}"));
    expect(object.spec).toEqual({ ips: ["a"] });
  });

  it.each(["", "# nothing\n---\n", "apiVersion: v1\nkind: List\nitems: []"])(
    "no objects is a blocker: %j",
    async (text) => {
      expect((await renderText(text)).blockers).toMatchObject([{ code: "no-objects" }]);
    },
  );
});

describe("values", () => {
  it("a 64-bit integer is exact after cloning and storing, and text that looks like one stays text", async () => {
    const { object } = await renderText(objectText("x/v1", "T", "a", 'spec: [9007199254740993, "9007199254740993"]'));
    const sent = stringifyExact(JSON.parse(JSON.stringify(structuredClone(object.spec))));
    expect(sent).toBe('[9007199254740993,"9007199254740993"]');
    expect(parseExact(sent)).toEqual(object.spec);
    expect(parseExact('["a\\":9007199254740993,", 0.12345678901234567]')).toEqual([
      'a":9007199254740993,',
      0.12345678901234566,
    ]);
  });

  it("__proto__ is a key like any other", async () => {
    const { object } = await renderText(data("  __proto__: x"));
    expect(JSON.stringify(object.data)).toBe('{"__proto__":"x"}');
  });

  it("a section with nothing after it counts as not written", async () => {
    const { object, warnings } = await renderText(
      configMapText("a", "  labels:\n  creationTimestamp: null\ndata:\nstatus: {}"),
    );
    expect(object).toEqual({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } });
    expect(warnings).toEqual([]);
  });

  it("objects share nothing, neither through aliases nor with an earlier reading", async () => {
    const text = configMapText("a", "  labels: &same {a: b}\ndata: *same");
    const { object } = await renderText(text);
    object.metadata.labels.a = "changed";
    expect(object.data).toEqual({ a: "b" });
    expect((await renderText(text)).object.metadata.labels).toEqual({ a: "b" });
  });

  it.each([
    ["a repeated key", "  a: x\n  a: z", "repeated-key", 7, { a: "z" }],
    ["a key that a later merge overrides", "  a: x\n  <<: {a: z}", "repeated-key", 7, { a: "z" }],
    ["a key with no value", "  a: x\n  colour: #fff", "empty-value", 7, { a: "x" }],
    ["a tag", "  a: !important x", "ignored-tag", 6, { a: "x" }],
    ["text after an end marker", "  a: x\n...\nb: c", "ignored-text", 8, { a: "x" }],
    ["a byte that was not UTF-8", "  # \ufffd\n  a: caf\ufffd", "not-utf-8", 7, { a: "caf\ufffd" }],
  ])("%s is never lost silently", async (_, lines, code, line, expected) => {
    const { object, warnings } = await renderText(data(lines));
    expect(object.data).toEqual(expected);
    expect(warnings).toMatchObject([{ code, file: "app.yaml", line }]);
  });
});

describe("lines", () => {
  it("a field has its own line, or its nearest parent's", async () => {
    const { manifests } = await renderText(documents(configMapText(), deploymentText("args: [${A}]")), {
      A: "a\nb\nc",
    });
    const container = ["spec", "template", "spec", "containers", { name: "app" }];
    const paths = [[], [...container, "image"], [...container, "args", 0], [...container, "absent", "deeper"]];
    expect(paths.map(manifests[1]!.lineOf)).toEqual([7, 18, 19, 17]);
    expect(problemAt(manifests[1]!, paths[1]!, { code: "c", message: "m", fix: "f" })).toMatchObject({
      object: "Deployment/web",
      file: "app.yaml",
      line: 18,
      field: "spec.template.spec.containers[name=app].image",
    });
  });
});

describe("what cannot be read", () => {
  it.each([
    ["\ta: hunter2", 6, "tab"],
    ['  a: "hunter2\n  b: c\n  d: "e"', 6, "quote is never closed"],
    ["  a: [hunter2, b\n  c: d", 6, "bracket is never closed"],
    ['  a: "goes\non"\n  b: hunter2: d', 8, "colon"],
    ["  a: b\n c: hunter2", 7, "indentation"],
    ['  a: "hunter2\\q"', 6, "backslash"],
    ["  a: *hunter2", 6, "no anchor"],
    ["  a: &loop [*loop]", 6, "its own anchor"],
    ["  a: |hunter2", 6, "not valid YAML"],
    ["  a: !!int hunter2", 6, "!!int"],
    ["  a: hunter2\n```", 7, "code fence"],
    ["  a:\u00a0hunter2\n  b: c", 6, "no-break space"],
    ["  a: hunter2\u0007", 6, "U+0007"],
    ["  a: b\n<<<<<<< HEAD\n  c: hunter2", 7, "merge conflict"],
  ])("%j is named with its line, and never quoted", async (lines, line, cause) => {
    const { blockers } = await renderText(data(lines));
    expect(blockers).toMatchObject([
      { code: "invalid-yaml", file: "app.yaml", line, message: expect.stringContaining(cause) },
    ]);
    expect(JSON.stringify(blockers)).not.toContain("hunter2");
  });

  it("every document's fault is reported at once, beside the objects that are sound", async () => {
    const { blockers, objects } = await renderText(
      documents(
        "a: b: c\n",
        "replicas: 3\n",
        "apiversion: v1\nkind: Pod\nmetadata: {name: 7}\n",
        "apiVersion: v1\nkind: Secret\nmetadata: {generateName: seed-}\n",
        configMapText("sound", "  labels: {version: 1.10}"),
      ),
    );
    expect(blockers.map(({ code, line, field }) => [code, line, field])).toEqual([
      ["invalid-yaml", 1, undefined],
      ["not-a-manifest", 3, undefined],
      ["missing-type", 5, "apiversion"],
      ["wrong-type", 7, "metadata.name"],
      ["missing-name", 11, "metadata.generateName"],
      ["wrong-type", 17, "metadata.labels.version"],
    ]);
    expect(objects).toHaveLength(1);
  });
});

describe("templates", () => {
  it.each([
    ["Helm", data("  a: {{ .Values.a }}"), 6],
    ["Helm", `{{- if .Values.on }}\n${documents(data("  a: b"), data("  a: {{ .Values.a }}"))}{{- end }}`, 1],
    ["Helm", configMapText('"{{ .Release.Name }}-settings"'), 4],
    ["Jinja", data("{% for a in b %}\n  a: b\n{% endfor %}"), 6],
    ["ERB", `<% if on %>\n${data("  a: b")}<% end %>`, 1],
    ["ERB", deploymentText().replace("web:1", "web:<%= tag %>"), 12],
    ["{{ }}", data("  a: {{ a }}"), 6],
  ])("an unrendered one is told so once: %s", async (language, text, line) => {
    const { blockers } = await renderText(text);
    expect(blockers).toMatchObject([{ code: "unrendered-template", line, message: expect.stringContaining(language) }]);
  });

  const rules = "  rules: |\n    summary: {{ $labels.job }} {% raw %} <%= a %>\n  title: '{{ .Name }}'";

  it("placeholders in a ConfigMap's text are its own", async () => {
    const { object, warnings, blockers } = await renderText(data(rules));
    expect([object.data.title, warnings, blockers]).toEqual(["{{ .Name }}", [], []]);
  });

  it("and are not blamed for another mistake", async () => {
    expect((await renderText(data(`${rules}\n  a: b: c`))).blockers).toMatchObject([{ code: "invalid-yaml", line: 9 }]);
  });

  it("a value that is only a placeholder gets a warning", async () => {
    const { warnings } = await renderText(data("  host: <%= host %>"));
    expect(warnings).toMatchObject([{ code: "unrendered-template", field: "data.host" }]);
  });
});

describe("limits", () => {
  const many = (amount: number) =>
    documents(...Array.from({ length: amount }, (_, index) => configMapText(`c${index}`)));
  const nested = (levels: number) => configMapText("a", `x: ${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}`);
  const chain = (length: number, value: (previous: string) => string) =>
    configMapText(
      "a",
      `l0: &l0 x\n${Array.from({ length }, (_, n) => `l${n + 1}: &l${n + 1} ${value(`*l${n}`)}`).join("\n")}`,
    );
  const mebibyte = "x".repeat(2 ** 20);

  it("what is at a limit is read", async () => {
    expect((await renderText(many(2000))).objects).toHaveLength(2000);
    expect((await renderText(nested(100))).blockers).toEqual([]);
  });

  it.each([
    ["2,000 objects", () => many(2001)],
    ["16 MiB", () => `# ${mebibyte.repeat(16)}`],
    ["16 MiB", () => configMapText("a", `x: &x ${mebibyte}\nall: [${Array(5000).fill("*x")}]`)],
    ["16 MiB", () => configMapText("a", `x: ${"${LARGE}".repeat(1000)}`)],
    ["4 MiB", () => configMapText("a", `x: ${mebibyte.repeat(5)}`)],
    ["100 levels", () => nested(101)],
    ["100 levels", () => "[".repeat(500_000)],
    ["100 levels", () => chain(101, (previous) => `[${previous}]`)],
    ["aliases", () => chain(12, (previous) => `[${Array(9).fill(previous)}]`)],
    ["400,000 tokens", () => configMapText("a", `x: [${"a,".repeat(250_000)}]`)],
  ])("going past %s is refused by name", async (limit, text) => {
    const { blockers, objects } = await renderText(text(), { LARGE: mebibyte });
    expect(blockers).toMatchObject([{ file: "app.yaml", message: expect.stringContaining(limit) }]);
    expect(objects).toEqual([]);
  });
});
