import { ChildProcess } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { readConfig } from "@/lib/config/config";
import { connect } from "@/lib/kube/cluster";
import type { Resource } from "@/lib/kube/discovery";
import { newRelease } from "@/lib/manifests/helm/release";
import { render } from "@/lib/manifests/render";
import { onPath } from "@/lib/programs/installed";
import { loopbackCertificate } from "@/lib/sandbox/credentials";
import { archiveOf, chartText, serve, under } from "@/test/support/charts";
import { proxyVariables } from "@/test/support/forward-proxy";
import { configMapText, folderOf } from "@/test/support/manifests";

const cluster = connect();
type Settings = Parameters<typeof render>[3];

async function renderIn(root: string, settings?: Settings, variables = {}) {
  const result = await render(
    cluster,
    { paths: ["app"], root },
    { ENVIRONMENT: "review-1", NAMESPACE: "shared", ...variables },
    settings,
  );
  const data: any = Object.fromEntries(result.manifests.map(({ object }) => [object.metadata.name, object.data]));
  return { ...result, data };
}

const renderApp = async (files: Record<string, string | Buffer>, settings?: Settings, variables = {}) =>
  renderIn(await folderOf(under("app", { "Chart.yaml": chartText("app"), ...files })), settings, variables);

const needing = (repository: string, version = "1.x", name = "db") =>
  chartText("app", `dependencies:\n  - {name: ${name}, version: "${version}", repository: "${repository}"}`);

const dbChart = (version = "1.0.0") => ({
  "Chart.yaml": chartText("db", "", version),
  "values.yaml": "replicas: 1\nscript: ${NAMESPACE}",
  "templates/db.yaml": configMapText(
    "db",
    "data: {version: {{ .Chart.Version }}, replicas: {{ kindOf .Values.replicas }}, script: '{{ .Values.script }}'}",
  ),
});

const project = (rest: object) => ({ project: { valuesFiles: [], values: {}, repositories: [], ...rest } });

describe("a chart", () => {
  it("names the parameter that a field's value came from", async () => {
    const { manifests } = await renderApp(
      {
        "values.yaml": "size: ${SIZE}\ncount: ${COUNT}\ntag: ${TAG}",
        "templates/app.yaml": configMapText(
          "app",
          "data: {size: '{{ .Values.size }}', fixed: '1', other: unused, image: 'web:{{ .Values.tag }}'}",
        ),
      },
      {},
      { SIZE: "1.5", COUNT: "1", TAG: "next", UNUSED: "unused" },
    );
    const named = ["size", "image", "fixed", "other"].map((key) => manifests[0]!.parametersOf!(["data", key]));
    expect(named).toEqual([["SIZE"], ["TAG"], [], []]);
  });

  it("gets the release, the cluster, its values in order, and its subcharts", async () => {
    const root = await folderOf({
      ...under("common", {
        "Chart.yaml": chartText("common", "type: library"),
        "templates/_names.tpl":
          '{{ define "common.name" }}{{ .Release.Name }}{{ $_ := lookup "v1" "Secret" "a" "b" }}{{ end }}',
      }),
      ...under("app", {
        "Chart.yaml": chartText(
          "app",
          `dependencies:
  - {name: common, version: 1.x, repository: "file://../common"}
  - {name: db, version: 1.x, repository: "https://charts.example.com", alias: store}
  - {name: cache, version: 1.x, condition: cache.enabled}`,
        ),
        "charts/db-1.0.0.tgz": await archiveOf("db", dbChart()),
        ...under("charts/cache", { "Chart.yaml": chartText("cache"), "templates/a.yaml": configMapText("cache") }),
        ".helmignore": "*.bak\r\n",
        "values.yaml": "tag: ${COMMIT}\nfirst: chart\nsecond: chart\nthird: chart\ngone: chart\n",
        "review.yaml": "first: file\nsecond: file\ncache: {enabled: ${CACHE}}\nnote: ${NOTE}",
        "crds/widget.yaml":
          "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec: {group: example.com, names: {kind: Widget}, versions: [{name: v1}]}",
        "templates/old.bak": "{{ broken",
        "templates/NOTES.txt": "Open {{ .Release.Name }}",
        "templates/tests/ping.yaml": configMapText("ping", "  annotations: {helm.sh/hook: test}"),
        "templates/app.yaml": configMapText(
          '{{ include "common.name" . }}',
          `data:
  release: {{ .Release.Namespace }} {{ .Release.IsInstall }}
  version: {{ .Capabilities.KubeVersion.Version }}
  apis: {{ range list "apps/v1/Deployment" "example.com/v1/Widget" "example.com/v2" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}
  script: echo \${NAMESPACE}
  values: {{ omit .Values "cache" "store" "common" "global" | toJson | quote }}`,
        ),
      }),
    });
    const note = "a: b,c={d}\\\n${COMMIT}";
    const { data, blockers, warnings, manifests } = await renderIn(
      root,
      {
        ...project({
          valuesFiles: ["review.yaml"],
          values: { second: "project", third: "project", gone: null, store: { replicas: "${COUNT}" } },
        }),
        values: { set: ["third=flag,again=${NOTE}"] },
      },
      { COMMIT: "1234567", CACHE: "false", COUNT: "2", NOTE: note },
    );
    expect(blockers).toEqual([]);
    expect(Object.keys(data).sort()).toEqual(["db", "review-1", "widgets.example.com"]);
    const { gitVersion } = await cluster.request<any>({ path: "/version" });
    expect(data["review-1"]).toMatchObject({
      release: "shared true",
      apis: "true true false",
      script: "echo ${NAMESPACE}",
    });
    expect(gitVersion).toContain(data["review-1"].version);
    expect(JSON.parse(data["review-1"].values)).toEqual({
      tag: "1234567",
      first: "file",
      second: "project",
      third: "flag",
      note,
      again: note,
    });
    expect(data.db).toEqual({ version: "1.0.0", replicas: "float64", script: "${NAMESPACE}" });
    expect(warnings).toEqual([]);
    expect(manifests.map(({ file }) => file)).toContain("app/templates/app.yaml");
  });

  it.each([
    ['\n{{ required "Give a host" .Values.host }}', { line: 2, message: expect.stringContaining("Give a host") }],
    ['{{ env "HOME" }}', { line: 1, message: expect.stringContaining("not defined") }],
    [
      '\n\n{{ genSignedCert "a" (list "no address") nil 1 (genCA "a" 1) }}',
      { line: 3, message: expect.stringContaining("no address") },
    ],
    ["{{ randAlpha 3 4 }}", { line: 1, message: expect.stringMatching(/^(?!.*offshoot).*want 1 got 2/) }],
    ["a: b: c", { code: "helm-failed" }],
    ["apiVersion: v1\nkind: ConfigMap", { code: "missing-name" }],
  ])("names the template at fault in %j", async (template, blocker) => {
    const { blockers } = await renderApp({ "templates/a.yaml": template });
    expect(blockers).toMatchObject([{ file: "app/templates/a.yaml", ...blocker }]);
  });

  it("means the same wherever its templates call for something random", async () => {
    const cases: [template: string, expected: string][] = [
      ["{{ 5 | randAlphaNum | len }}{{ len (randAlpha (add 1 2 | int)) }}{{- randNumeric 4 | len -}} ", "534"],
      [
        "{{ gt now.Year 2000 }} {{ (now).Unix | kindOf }} {{ date `2006` now | len }} {{ len uuidv4 }}",
        "true int64 4 36",
      ],
      ["{{ if randInt 1 2 }}{{ add (randInt 3 4) 1 }}{{ end }}{{ with $a := shuffle `aa`}}{{ $a }}{{ end }}", "4aa"],
      ['{{/* {{ now */}}{{ print `now }} (` "randAlpha \\" |" \'}\' }} now', 'now }} (randAlpha " |125 now'],
      [
        "{{ $now := dict `now` 1 `keys` 2 }}{{ $now.now }}{{ $now.keys }}{{ range keys $now }}{{ . }}{{ end }}",
        "12keysnow",
      ],
      ["{{ $ | tpl (dict `a` `{{ tpl .Values.b . }}`).a | len }}{{ tpl `é{{ 1 }}` $ }}", "7é1"],
      ["{{ $ca := genCA `a` 1 }}{{ eq (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)).Cert $ca.Cert }}", "true"],
      [
        "{{ $key := randAlpha 32 }}{{ encryptAES $key `text` | decryptAES $key }}{{ $.Release.Revision | kindOf }}",
        "textint",
      ],
    ];
    const lines = cases.map(([template], index) => `  case${index}: |-\n    ${template}#`);
    const { data, blockers } = await renderApp({
      "values.yaml": "b: '{{ randAlpha 7 }}'",
      "templates/a.yaml": configMapText("a", `data:\n${lines.join("\n")}`),
    });
    expect([blockers, Object.values(data.a ?? {})]).toEqual([[], cases.map(([, expected]) => `${expected}#`)]);
  });

  it("is stopped at the time and the size limit", async () => {
    const slow = await renderApp(
      { "templates/a.yaml": "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}" },
      { milliseconds: 500 },
    );
    expect(slow.blockers).toMatchObject([{ code: "render-timeout", message: expect.stringContaining("0.5 s") }]);
    const large = await renderApp({ "templates/a.yaml": configMapText("a", '#{{ repeat 17000000 "x" }}') });
    expect(large.blockers).toMatchObject([{ code: "too-large", message: expect.stringContaining("16 MiB") }]);
    const bomb = await renderApp({
      "charts/db.tgz": await archiveOf("db", { ...dbChart(), zeros: Buffer.alloc(65 * 2 ** 20) }),
    });
    expect(bomb.blockers).toMatchObject([{ code: "too-large", file: "app/charts/db.tgz" }]);
  });
});

describe("confinement", () => {
  it("refuses a schema that refers to anything outside itself, in packed subcharts too", async () => {
    const { url, asked } = await serve((_, response) => response.end("{}"));
    const outer = await folderOf({ "schema.json": "{}" });
    const schemas = [
      { $ref: `${url}/a.json` },
      { $schema: `${url}/a.json` },
      { $dynamicRef: url },
      { allOf: [{ $ref: `file://${outer}/schema.json` }] },
      { $ref: "../a.json" },
    ];
    for (const schema of schemas) {
      const db = { ...dbChart(), "values.schema.json": JSON.stringify(schema) };
      const nested = await archiveOf("mid", {
        "Chart.yaml": chartText("mid"),
        "charts/db.tgz": await archiveOf("db", db),
      });
      for (const files of [db, under("charts/db", db), { "charts/mid.tgz": nested }]) {
        const { blockers } = await renderApp(files);
        expect(blockers).toMatchObject([
          { message: expect.stringContaining("outside it"), file: expect.stringMatching(/values.schema.json$/) },
        ]);
      }
    }
    expect(asked).toEqual([]);
    const inner = {
      $schema: "http://json-schema.org/draft-07/schema#",
      properties: { replicas: { $ref: "#/definitions/a" } },
      definitions: { a: { type: "string" } },
    };
    const { blockers } = await renderApp({ ...dbChart(), "values.schema.json": JSON.stringify(inner) });
    expect(blockers).toMatchObject([{ code: "helm-failed", file: "app/values.schema.json" }]);
  });

  it("refuses dependencies, symlinks, archives and values files that lead out", async () => {
    const { url, host, asked } = await serve((_, response) => response.end());
    const outer = await folderOf({ ...dbChart(), "private.yaml": "a: b" });
    const allowed = project({ repositories: [{ url: `${url}/listed` }] });
    const cases: [Record<string, string | Buffer>, string][] = [
      [{ "Chart.yaml": needing(`file://${outer}`) }, "outside-source"],
      [{ "Chart.yaml": needing("file://../..") }, "outside-source"],
      [{ "requirements.yaml": "dependencies: [{name: db, repository: 'file://../..'}]" }, "outside-source"],
      [{ "charts/mid/Chart.yaml": needing("file://../../../..") }, "outside-source"],
      [{ "Chart.yaml": needing("file://.") }, "bad-chart"],
      [{ "Chart.yaml": needing(url) }, "address-not-allowed"],
      [{ "Chart.yaml": needing(`${url}/listed/../other`) }, "address-not-allowed"],
      [{ "Chart.yaml": needing(`${url}/listed`, "1.x", "../other") }, "bad-chart"],
      [{ "Chart.yaml": needing(`oci://${host}/listed`) }, "address-not-allowed"],
      [{ "Chart.yaml": needing("@unknown") }, "address-not-allowed"],
      [{ "charts/mid.tgz": await archiveOf("mid", { "Chart.yaml": needing(url) }) }, "address-not-allowed"],
      [
        { "charts/mid.tgz": await archiveOf("mid", { "Chart.yaml": needing(`file://${outer}`) }) },
        "missing-dependency",
      ],
      [{ "charts/db.tgz": await archiveOf("db", dbChart(), { name: "db/../../a" }) }, "outside-source"],
      [
        { "charts/db.tgz": await archiveOf("db", dbChart(), { name: "db/a", type: "symlink", linkname: outer }) },
        "outside-source",
      ],
      [{ "charts/db.tgz": "not an archive" }, "bad-chart"],
    ];
    for (const [files, code] of cases)
      expect((await renderApp(files, allowed)).blockers, String(Object.values(files)[0])).toMatchObject([{ code }]);
    expect(asked).toEqual([]);

    for (const [link, target] of [
      ["app/secret.txt", "private.yaml"],
      ["app/charts", "."],
      ["review.yaml", "private.yaml"],
    ]) {
      const root = await folderOf({ "app/Chart.yaml": chartText("app") });
      await symlink(join(outer, target!), join(root, link!));
      expect((await renderIn(root, project({ valuesFiles: ["review.yaml"] }))).blockers).toMatchObject([
        { code: "outside-source", file: link },
      ]);
    }
    const uploaded = await render(cluster, { files: [{ path: "app", text: "", chart: { "../a": "" } }] }, {});
    expect(uploaded.blockers).toMatchObject([{ code: "outside-source" }]);
  });
});

describe("a listed repository", () => {
  const login = `Basic ${btoa("robot:s3cret-word")}`;

  async function tryLogins(files: Record<string, string>, repository: object) {
    onTestFinished(() => void vi.unstubAllEnvs());
    const settings = project({ repositories: [{ ...repository, username: "robot", passwordEnv: "CHARTS_PASSWORD" }] });
    expect((await renderApp(files, settings)).blockers).toMatchObject([{ code: "missing-credentials" }]);
    vi.stubEnv("CHARTS_PASSWORD", "wrong-word");
    const { blockers } = await renderApp(files, settings);
    expect(blockers).toMatchObject([
      { message: expect.stringContaining("refused the credentials"), file: "app/Chart.yaml", line: 5 },
    ]);
    vi.stubEnv("CHARTS_PASSWORD", "s3cret-word");
    return settings;
  }

  it("gives the locked version over HTTP, with credentials", async () => {
    const { url, asked } = await serve(async (request, response) => {
      if (request.headers.authorization !== login) return void response.writeHead(401).end();
      const version = /db-(.*)\.tgz/.exec(request.url!)?.[1];
      const db = ["1.1.0", "1.0.0"].map((version) => ({
        apiVersion: "v2",
        name: "db",
        version,
        urls: [`db-${version}.tgz`],
      }));
      response.end(
        version ? await archiveOf("db", dbChart(version)) : JSON.stringify({ apiVersion: "v1", entries: { db } }),
      );
    });
    const files = { "Chart.yaml": needing("@acme"), "Chart.lock": "dependencies: [{name: db, version: 1.0.0}]" };
    const settings = await tryLogins(files, { url: `${url}/stable`, name: "acme" });
    expect(await renderApp(files, settings)).toMatchObject({ blockers: [], data: { db: { version: "1.0.0" } } });
    const requests = asked.length;
    await renderApp(files, settings);
    expect(asked).toHaveLength(requests);
    const { blockers } = await renderApp({ "Chart.yaml": needing(`${url}/stable/`, "2.x") }, settings);
    expect(blockers).toMatchObject([{ code: "fetch-failed", message: expect.stringContaining("db 2.x") }]);
  });

  it("is trusted by NODE_EXTRA_CA_CERTS", async () => {
    const pair = await loopbackCertificate();
    const db = [{ apiVersion: "v2", name: "db", version: "1.0.0", urls: ["db.tgz"] }];
    const server = createServer(pair, async ({ url }, response) =>
      response.end(
        url!.endsWith(".tgz")
          ? await archiveOf("db", dbChart())
          : JSON.stringify({ apiVersion: "v1", entries: { db } }),
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const attempt = () => renderApp({ "Chart.yaml": needing(url) }, { addresses: [url] });
    expect((await attempt()).blockers).toMatchObject([{ message: expect.stringContaining("certificate") }]);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("NODE_EXTRA_CA_CERTS", join(await folderOf({ "ca.pem": pair.cert }), "ca.pem"));
    expect(await attempt()).toMatchObject({ blockers: [], data: { db: { version: "1.0.0" } } });
  });

  /** It also answers as a proxy, for a registry of any name. */
  async function startRegistry() {
    const blobs = new Map<string, Buffer>();
    const stored = (mediaType: string, content: Buffer) => {
      const digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
      blobs.set(digest, content);
      return { mediaType, digest, size: content.length };
    };
    const json = (value: object) => Buffer.from(JSON.stringify(value));
    const manifest = stored(
      "application/vnd.oci.image.manifest.v1+json",
      json({
        schemaVersion: 2,
        config: stored("application/vnd.cncf.helm.config.v1+json", json({ name: "db", version: "1.1.0" })),
        layers: [
          stored("application/vnd.cncf.helm.chart.content.v1.tar+gzip", await archiveOf("db", dbChart("1.1.0"))),
        ],
      }),
    );
    return serve((request, response) => {
      if (request.headers.authorization !== login)
        return void response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
      const [, type, name] = /\/v2\/acme\/db\/(\w+)\/([^?]+)/.exec(request.url!) ?? [];
      if (type === "tags") return void response.end(json({ tags: ["1.0.0", "1.1.0", "2.0.0"] }));
      const digest = name === "1.1.0" ? manifest.digest : name!;
      const content = blobs.get(digest);
      if (!content) return void response.writeHead(404).end();
      const mediaType = type === "manifests" ? manifest.mediaType : "application/octet-stream";
      response
        .writeHead(200, {
          "content-type": mediaType,
          "content-length": content.length,
          "docker-content-digest": digest,
        })
        .end(content);
    });
  }

  it("gives the newest version in range from an OCI registry, with credentials", async () => {
    const { host } = await startRegistry();
    const files = { "Chart.yaml": needing(`oci://${host}/acme`) };
    const settings = await tryLogins(files, { url: `oci://${host}`, plainHttp: true });
    expect(await renderApp(files, settings)).toMatchObject({ blockers: [], data: { db: { version: "1.1.0" } } });
  });

  it("is reached through a proxy, and gets its login also under Docker Hub's names", async () => {
    const { host, asked } = await startRegistry();
    onTestFinished(() => void vi.unstubAllEnvs());
    const variables = proxyVariables({ HTTP_PROXY: host, HTTPS_PROXY: host, CHARTS_PASSWORD: "s3cret-word" });
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    // The first name shows that Helm asks only the proxy, before a name is used that exists elsewhere.
    for (const name of ["charts.test", "registry-1.docker.io", "docker.io"]) {
      const repository = { url: `oci://${name}`, plainHttp: true, username: "robot", passwordEnv: "CHARTS_PASSWORD" };
      const rendered = await renderApp(
        { "Chart.yaml": needing(`oci://${name}/acme`) },
        project({ repositories: [repository] }),
      );
      expect(rendered, name).toMatchObject({ blockers: [], data: { db: { version: "1.1.0" } } });
      expect(asked.splice(0)).toContainEqual(expect.stringContaining(`${name}/v2/acme/db/`));
    }
  });

  it("gets the password that passwordFile has at each use", async () => {
    const { host } = await startRegistry();
    const folder = await folderOf({});
    const read = (more = {}) => {
      const repositories = [{ url: `oci://${host}`, plainHttp: true, username: "robot", passwordFile: "ecr", ...more }];
      const shop = { source: { directory: "." }, helm: { repositories } };
      return readConfig(join(folder, "offshoot.yaml"), Buffer.from(JSON.stringify({ projects: { shop } })));
    };
    await expect(read({ passwordEnv: "A" })).rejects.toMatchObject({
      problems: [{ message: expect.stringContaining("has both") }],
    });
    const settings = { project: (await read()).projects[0]!.helm };
    const blockers = async () => (await renderApp({ "Chart.yaml": needing(`oci://${host}/acme`) }, settings)).blockers;
    expect(await blockers()).toMatchObject([
      { code: "missing-credentials", message: expect.stringContaining(join(folder, "ecr")) },
    ]);
    await writeFile(join(folder, "ecr"), "expired-word\n");
    expect(await blockers()).toMatchObject([{ message: expect.stringContaining("refused the credentials") }]);
    await writeFile(join(folder, "ecr"), "s3cret-word\n");
    expect(await blockers()).toEqual([]);
  });
});

describe("what a render costs", () => {
  it("a chart sees the cluster's kinds, with one request for them however often it looks something up", async () => {
    const own = connect();
    onTestFinished(() => own.transport.close());
    // Other tests add and remove kinds meanwhile.
    const builtIn = (resources: Resource[]) =>
      resources.filter(({ apiVersion }) => /^(v1|apps|batch)\b/.test(apiVersion));
    const described = (resources: Resource[]) =>
      builtIn(resources)
        .map((resource) => JSON.stringify({ ...resource, verbs: resource.verbs.toSorted() }))
        .sort();
    expect(described(await own.discovery.served())).toEqual(described((await own.discovery.all()).resources));

    const asked = vi.spyOn(own.transport, "json");
    const template = `{{ range until 3 }}{{ $_ := lookup "v1" "Secret" "shared" "none" }}{{ end }}
${configMapText("a", `data: {jobs: '{{ .Capabilities.APIVersions.Has "batch/v1/Job" }}'}`)}`;
    const root = await folderOf({ "Chart.yaml": chartText("app"), "templates/a.yaml": template });
    const { manifests } = await render(own, { paths: ["."], root }, {});
    expect(manifests.map(({ object }) => object.data)).toEqual([{ jobs: "true" }]);
    expect(asked.mock.calls.map(([{ path }]) => path).sort()).toEqual(["/apis", "/version"]);
  });

  it("only a chart that reads the cluster's kinds, or looks a custom one up, asks for them in each deploy", async () => {
    const own = connect();
    onTestFinished(() => own.transport.close());
    const asked = vi.spyOn(own.transport, "json");
    async function requestsFor(action: string, codes: string[] = []) {
      const root = await folderOf({ "Chart.yaml": chartText("app"), "templates/a.yaml": action + configMapText("a") });
      asked.mockClear();
      const { blockers } = await render(own, { paths: ["."], root }, {});
      expect(blockers.map(({ code }) => code)).toEqual(codes);
      return asked.mock.calls.map(([{ path }]) => path);
    }
    expect(await requestsFor("")).toEqual([]);
    const lookup = (type: string) => `{{ $_ := lookup ${type} "shared" "none" }}`;
    expect(await requestsFor(lookup('"v1" "Secret"'))).toContain("/apis");
    expect(await requestsFor(lookup('"apps/v1" "Deployment"'))).toEqual([]);
    expect(await requestsFor(lookup('"nowhere.example.com/v1" "Thing"'), ["helm-failed"])).toContain("/apis");
    expect(await requestsFor("{{ $_ := .Capabilities }}")).toContain("/apis");
  });

  it("a chart whose random values are all stored is rendered once, and once more if its inputs are new", async () => {
    const started = vi.spyOn(ChildProcess.prototype as any, "spawn");
    onTestFinished(() => started.mockRestore());
    const template = `{{ $word := randAlphaNum 16 }}
${configMapText("a", "data: {word: x{{ $word }}, tag: {{ .Values.tag }}, copy: x{{ if .Values.copy }}{{ sha1sum $word }}{{ end }} }")}`;
    async function deploy(before: Awaited<ReturnType<typeof renderApp>> | undefined, ...set: string[]) {
      const environment = {
        ...newRelease(),
        state: before?.release,
        lastRevision: async () => before?.release?.revision ?? 0,
        past: { manifests: before?.manifests ?? [], applied: true, live: async () => undefined },
      };
      started.mockClear();
      const result = await renderApp({ "templates/a.yaml": template }, { environment, values: { set } });
      const renders = started.mock.calls.filter(([{ args }]: any) => args.includes("template")).length;
      return { ...result, renders, marks: result.manifests[0]!.generated! };
    }
    const first = await deploy(undefined, "tag=a");
    const { word } = first.data.a;
    expect(await deploy(first, "tag=a")).toMatchObject({ renders: 1, data: { a: { word } }, marks: first.marks });
    expect(await deploy(first, "tag=b")).toMatchObject({
      renders: 2,
      data: { a: { word, tag: "b" } },
      marks: first.marks,
    });
    const copied = await deploy(first, "tag=a", "copy=true");
    expect(copied.data.a).toMatchObject({ word, copy: `x${createHash("sha1").update(word.slice(1)).digest("hex")}` });
    expect(copied.marks.map(({ path }) => path.at(-1))).toEqual(["word", "copy"]);
  });

  it("a chart that needs more than a small share of memory is rendered, and draws each value once", async () => {
    const template = `{{ $password := randAlphaNum 20 }}{{ $large := repeat 300000000 "x" }}
${configMapText("a", "data: {password: '{{ $password }}', size: '{{ len $large }}'}")}`;
    const { data, release } = await renderApp({ "templates/a.yaml": template });
    expect([data.a.size, release?.draws.map(({ value }) => value)]).toEqual(["300000000", [data.a.password]]);
  });

  it.skipIf(onPath("prlimit").length === 0)("a chart that asks for memory without end is refused", async () => {
    const { blockers } = await renderApp({ "templates/a.yaml": '{{ repeat 3000000000 "x" | len }}' });
    expect(blockers).toMatchObject([{ file: "app/Chart.yaml", message: expect.stringContaining("MiB of memory") }]);
  });
});
