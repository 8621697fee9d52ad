import { spawn } from "node:child_process";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { isUnder } from "@/lib/manifests/addresses";
import { remoteBase } from "@/lib/manifests/kustomize/remote";
import { render } from "@/lib/manifests/render";
import { commitAll, serve, under } from "@/test/support/charts";
import { proxyVariables } from "@/test/support/forward-proxy";
import { configMapText, deploymentText, folderOf, noCluster } from "@/test/support/manifests";

async function build(root: string, path = "app", addresses: string[] = [], variables = {}) {
  const result = await render(noCluster, { paths: [path], root }, variables, { addresses });
  const objects: any = Object.fromEntries(result.manifests.map(({ object }) => [object.kind, object]));
  return { ...result, objects };
}

const builtin = (kind: string, rest: string) => `{apiVersion: builtin, kind: ${kind}, metadata: {name: x}, ${rest}}`;

describe("a Kustomization", () => {
  it("is built with its bases, components and generators, and its output gets the variables", async () => {
    const root = await folderOf({
      "base/kustomization.yaml": "\ufeffresources:\r\n  - web.yaml\r\n",
      "base/web.yaml": Buffer.from(`\ufeff${deploymentText("envFrom: [{secretRef: {name: login}}]")}`, "utf16le"),
      "debug/kustomization.yaml":
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {debug: 'on'}",
      "app/settings.txt": "host ${HOST} $${HOST}",
      "app/patch.yaml": "- {op: add, path: /spec/paused, value: true}",
      "app/suffix.yaml": builtin(
        "SuffixTransformer",
        "suffix: -x, fieldSpecs: [{kind: Deployment, path: metadata/name}]",
      ),
      "app/kustomization.yaml": `resources: [../base]
components: [../debug]
images: [{name: web, newTag: "\${COMMIT}"}]
patches: [{path: patch.yaml, target: {kind: Deployment}}]
transformers: [suffix.yaml]
configMapGenerator: [{name: settings, files: [settings.txt]}]
secretGenerator: [{name: login, literals: ["password=\${PASSWORD}", user=demo]}]`,
    });
    const variables = { COMMIT: "1234567", HOST: "a.test", PASSWORD: "x: {y}" };
    const { objects, manifests, blockers, warnings } = await build(root, "app/kustomization.yaml", [], variables);
    expect([...blockers, ...warnings]).toEqual([]);
    expect(objects.Deployment.metadata).toEqual({ name: "web-x", annotations: { debug: "on" } });
    expect(objects.Deployment.spec.paused).toBe(true);
    expect(objects.Deployment.spec.template.spec.containers).toMatchObject([
      { image: "web:1234567", envFrom: [{ secretRef: { name: objects.Secret.metadata.name } }] },
    ]);
    expect(objects.ConfigMap.data).toEqual({ "settings.txt": "host a.test ${HOST}" });
    expect(objects.Secret.data).toEqual({ password: btoa("x: {y}"), user: btoa("demo") });
    expect(manifests.map(({ file }) => file).sort()).toEqual([
      "app/kustomization.yaml",
      "app/kustomization.yaml",
      "base/web.yaml",
    ]);
  });

  it.each([
    ["resources: [bad.yaml]", { code: "kustomize-failed", file: "base/bad.yaml", line: 2 }],
    ["resources:\n  - gone.yaml", { code: "missing-file", file: "base/kustomization.yaml", line: 2 }],
    ["resorces: []", { code: "kustomize-failed", file: "base/kustomization.yaml" }],
    ["resources: [../app]", { message: expect.stringContaining("cycle") }],
    // Kustomize crashes on a comma in a name.
    [
      'namePrefix: "a,b"\nconfigMapGenerator: [{name: c}]',
      { code: "kustomize-failed", message: expect.stringMatching(/^[^\n]*\.$/) },
    ],
    ["helmChartInflationGenerator: [{chartName: db}]", { code: "plugin-not-allowed" }],
    [`generators: ["${builtin("HelmChartInflationGenerator", "name: db")}"]`, { code: "plugin-not-allowed" }],
    ["transformers: ['{apiVersion: example.com/v1, kind: MyTransformer}']", { code: "plugin-not-allowed" }],
  ])("names the file at fault in %j", async (base, blocker) => {
    const root = await folderOf({
      "app/kustomization.yaml": "resources: [../base]",
      "base/kustomization.yaml": base,
      "base/bad.yaml": "kind: A\na: b: c\n",
    });
    const { blockers } = await build(root);
    expect(blockers).toMatchObject([blocker]);
    expect(blockers[0]!.message).not.toContain("offshoot-render");
  });
});

describe("confinement", () => {
  const plugin = (field: string, kind: string, rest: string) => `${field}: ['${builtin(kind, rest)}']`;
  const fields = [
    ...[
      "resources",
      "bases",
      "components",
      "crds",
      "configurations",
      "patchesStrategicMerge",
      "Resources",
      "reſources",
    ].map((field) => `${field}: ["@"]`),
    ...["generators", "transformers", "validators"].map((field) => `${field}: ["@"]`),
    ...["patches", "patchesJson6902", "replacements"].map((field) => `${field}: [{path: "@"}]`),
    ...["configMapGenerator", "secretGenerator"].flatMap((field) =>
      ['files: ["@"]', 'files: ["key=@"]', 'envs: ["@"]', 'env: "@"'].map(
        (source) => `${field}: [{name: a, ${source}}]`,
      ),
    ),
    'openapi: {path: "@"}',
    'patches: [{PATH: "@"}]',
    '<<: {resources: ["@"]}',
    plugin("transformers", "PatchTransformer", 'path: "@"'),
    plugin("transformers", "PatchJson6902Transformer", 'path: "@"'),
    plugin("transformers", "PatchStrategicMergeTransformer", 'paths: ["@"]'),
    plugin("transformers", "ReplacementTransformer", 'replacements: [{path: "@"}]'),
    plugin("transformers", "ValueAddTransformer", 'targetFilePath: "@"'),
    plugin("generators", "ConfigMapGenerator", 'files: ["@"]'),
    plugin("generators", "SecretGenerator", 'envs: ["@"]'),
  ];

  it.each(fields)("%s in a base cannot leave the checkout", async (field) => {
    const { url, asked } = await serve((_, response) => response.end(configMapText()));
    const outer = await folderOf({ "private.yaml": configMapText() });
    const ways = [
      ["../../private.yaml", "outside-source"],
      [join(outer, "private.yaml"), "outside-source"],
      ["link.yaml", "outside-source"],
      [`${url}/a.yaml`, "address-not-allowed"],
      [`file://${outer}`, "address-not-allowed"],
    ];
    for (const [reference, code] of ways) {
      const root = await folderOf({
        "app/kustomization.yaml": "resources: [../base]",
        "base/kustomization.yaml": field.replace("@", reference!),
      });
      await symlink(join(outer, "private.yaml"), join(root, "base/link.yaml"));
      expect((await build(root)).blockers, reference).toMatchObject([{ code, file: "base/kustomization.yaml" }]);
    }
    expect(asked).toEqual([]);
  });

  it("checks a transformer as its own folder's patches leave it", async () => {
    const { url, asked } = await serve((_, response) => response.end());
    const root = await folderOf({
      "app/kustomization.yaml": "transformers: [../made]",
      "made/patch.yaml": builtin("PatchTransformer", "path: harmless.yaml"),
      "made/kustomization.yaml": `resources: [patch.yaml]
patches: [{target: {name: x}, patch: '[{"op": "replace", "path": "/path", "value": "${url}/a.yaml"}]'}]`,
    });
    expect((await build(root)).blockers).toMatchObject([{ code: "address-not-allowed" }]);
    expect(asked).toEqual([]);
  });

  it("never takes an inline patch for an address", async () => {
    const { url, asked } = await serve((_, response) => response.end());
    const patch = JSON.stringify(configMapText("settings", "data: {key: patched}"));
    const root = await folderOf({
      "app/a.yaml": configMapText(),
      "app/kustomization.yaml": `resources: [a.yaml]\npatchesStrategicMerge: [${patch}]`,
      "odd/kustomization.yaml": `patchesStrategicMerge: ["${url}/a.yaml#\\n"]`,
    });
    expect((await build(root)).objects.ConfigMap.data).toEqual({ key: "patched" });
    expect((await build(root, "odd")).blockers).toMatchObject([{ code: "kustomize-failed" }]);
    expect(asked).toEqual([]);
  });

  it("holds -f to the repository that the folder is in, and out of its .git", async () => {
    const outer = await folderOf({
      "base/kustomization.yaml": "resources: []",
      "repo/out/kustomization.yaml": "resources: [../../base]",
      "repo/kustomization.yaml": "configMapGenerator: [{name: a, files: [.git/config]}]",
      "repo/.git/config": "token",
    });
    await mkdir(join(outer, "repo/linked"));
    await symlink("../../base/kustomization.yaml", join(outer, "repo/linked/kustomization.yaml"));
    for (const path of ["repo/out", "repo", "repo/linked"]) {
      const { blockers } = await render(noCluster, { paths: [join(outer, path)] }, {});
      expect(blockers, path).toMatchObject([{ code: "outside-source" }]);
    }
  });

  it("fetches an allowed file, but follows no redirect out of what is allowed", async () => {
    const { url, asked } = await serve((request, response) =>
      request.url === "/ok/moved.yaml"
        ? response.writeHead(302, { location: "/other/a.yaml" }).end()
        : response.end(configMapText()),
    );
    const root = await folderOf({
      "app/kustomization.yaml": `resources: ["${url}/ok/a.yaml"]`,
      "moved/kustomization.yaml": `resources: ["${url}/ok/moved.yaml"]`,
    });
    expect((await build(root, "app", [`${url}/ok`])).manifests).toMatchObject([{ file: `${url}/ok/a.yaml` }]);
    expect((await build(root, "moved", [`${url}/ok`])).blockers).toMatchObject([{ code: "address-not-allowed" }]);
    expect(asked).toEqual(["/ok/a.yaml", "/ok/moved.yaml"]);
  });

  it("fetches a file whatever its name and query, once, and says when it is neither file nor repository", async () => {
    const { url, asked } = await serve((request, response) =>
      request.url!.includes("gone")
        ? response.writeHead(404).end()
        : response.end(configMapText(request.url!.includes("latest") ? "a" : "b")),
    );
    const paths = ["/ok/install/latest", "/ok/raw/b.yaml?ref=feature%2Fx"];
    const root = await folderOf({
      "app/kustomization.yaml": `resources: ${JSON.stringify(paths.map((path) => url + path))}`,
      "gone/kustomization.yaml": `resources: ["${url}/ok/gone"]`,
    });
    const { manifests, blockers } = await build(root, "app", [`${url}/ok`]);
    expect([blockers, manifests.map(({ file }) => file), asked]).toEqual([[], paths.map((path) => url + path), paths]);
    expect((await build(root, "gone", [`${url}/ok`])).blockers).toMatchObject([
      { code: "fetch-failed", evidence: [expect.stringMatching(/as a file first.*answered 404/)] },
    ]);
  });

  it("clones an allowed base, and holds it to the same rules", async () => {
    const remote = await folderOf({
      ...under("good", { "kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMapText("remote") }),
      "bad/kustomization.yaml": "resources: [../../../tree]",
    });
    await commitAll(remote);
    const { url } = await serve(async (request, response) => {
      // As GitLab: a repository's page is HTML, and Git is sent on to the address with .git.
      if (!/\/info\/refs|upload-pack/.test(request.url!)) return void response.end("<!doctype html><title>a: b: c");
      if (!request.url!.includes(".git/"))
        return void response.writeHead(301, { location: request.url!.replace("/info/", ".git/info/") }).end();
      const advertises = request.method === "GET";
      const git = spawn("git", ["upload-pack", "--stateless-rpc", ...(advertises ? ["--advertise-refs"] : []), remote]);
      request.pipe(git.stdin.on("error", () => undefined));
      response.setHeader("content-type", `application/x-git-upload-pack-${advertises ? "advertisement" : "result"}`);
      if (advertises) response.end(`001e# service=git-upload-pack\n0000${await text(git.stdout)}`);
      else git.stdout.pipe(response);
    });
    const root = await folderOf({
      "app/kustomization.yaml": `resources: ["${url}/acme/base.git//good?ref=main"]`,
      "bad/kustomization.yaml": `resources: ["${url}/acme/base.git//bad"]`,
      "bare/kustomization.yaml": `resources: ["${url}/acme/team/base//good?ref=main"]`,
      "proxied/kustomization.yaml": "resources: [http://git.test/acme/base.git//good]",
      "short/kustomization.yaml": `resources: ["${url}/acme/base/good"]`,
    });
    const good = await build(root, "app", [`${url}/acme`]);
    expect(good.blockers).toEqual([]);
    expect(good.objects.ConfigMap.metadata).toEqual({ name: "remote" });
    for (const path of ["bare", "short"])
      expect(await build(root, path, [`${url}/acme`]), path).toMatchObject({ blockers: [], objects: good.objects });
    expect((await build(root, "bad", [`${url}/acme`])).blockers).toMatchObject([{ code: "outside-source" }]);

    onTestFinished(() => void vi.unstubAllEnvs());
    for (const [name, value] of Object.entries(proxyVariables({ http_proxy: url }))) vi.stubEnv(name, value);
    expect(await build(root, "proxied", ["http://git.test"])).toMatchObject({ blockers: [], objects: good.objects });
  });

  it.each([
    ["https://git.example.com/acme/shop.git", true],
    ["https://GIT.example.com:443/acme", true],
    ["https://git.example.com/acme-other/shop", false],
    ["https://git.example.com/acme/../other", false],
    ["https://git.example.com/acme/%2e%2e/other", false],
    ["https://git.example.com.example.org/acme", false],
    ["https://git.example.com@example.org/acme", false],
    ["http://git.example.com/acme", false],
    ["https://git.example.com/acme/a.yaml?ref=feature%2Fx", true],
    ["https://git.example.com/acme/..%2Fother?ref=x", false],
  ])("%s is under https://git.example.com/acme: %s", (address, expected) => {
    expect(isUnder(address, "https://git.example.com/acme")).toBe(expected);
  });

  it("takes a question mark in an SSH address for a part of the path", () => {
    expect(isUnder("git@example.com:acme?/../other", "git@example.com:acme")).toBe(false);
  });

  it.each([
    ["github.com/acme/shop/deploy/base?ref=v1", "https://github.com/acme/shop", "deploy/base", "v1"],
    ["https://example.com/a/b/c//deploy", "https://example.com/a/b/c", "deploy", "HEAD"],
    ["git@example.com:acme/shop.git/deploy?version=2", "git@example.com:acme/shop.git", "deploy", "2"],
    ["ssh://git@example.com/acme/shop", "ssh://git@example.com/acme/shop", ".", "HEAD"],
  ])("reads %s", (reference, repository, folder, ref) => {
    expect(remoteBase(reference)).toEqual({ repository, folder, ref });
  });
});
