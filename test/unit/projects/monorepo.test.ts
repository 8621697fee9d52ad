import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { repositoriesOf } from "@/lib/config/components";
import { collectFiles } from "@/lib/manifests/files";
import { readValuesFile } from "@/lib/manifests/helm/values";
import type { ManifestSource } from "@/lib/manifests/render";
import type { Context } from "@/lib/operations/context";
import { renderCheckout } from "@/lib/operations/deploy/checkout";
import { chartText } from "@/test/support/charts";
import { configMapText } from "@/test/support/manifests";
import { folder, load, open, refusal, repository, serveOverHttp } from "./fixtures";

vi.setConfig({ testTimeout: 240_000 });

let cache: string;
beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", (cache = folder())).stubEnv("SHOP_TOKEN", "plum"));
afterEach(() => void vi.unstubAllEnvs());

const UNREAD = "src/unread.txt";

function monorepo(files: Record<string, string>, links: Record<string, string> = {}) {
  const remote = repository();
  remote.git(["config", "uploadpack.allowFilter", "true"]);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(remote.path, path)), { recursive: true });
    symlinkSync(target, join(remote.path, path));
  }
  remote.commit({ ...files, [UNREAD]: "Nothing reads this." });
  return remote;
}

const collect = async (from: ManifestSource) => ({
  ...(await collectFiles("paths" in from ? from.paths : [], from.root)),
  warnings: [],
});

async function project(git: string, manifests: string, more: object = {}) {
  const projects = await load(JSON.stringify({ projects: { shop: { source: { git, ...more }, manifests } } }));
  const shop = projects.require("shop");
  const context = { signal: new AbortController().signal } as Context;
  async function read<Result extends { blockers: any[]; warnings: any[] }>(
    reader: (from: ManifestSource) => Promise<Result>,
    commit?: string,
  ) {
    const roots: string[] = [];
    const checkout = await projects.checkout(shop, { branch: "main", commit });
    const result = await renderCheckout(context, shop, checkout, [], (from) => (roots.push(from.root!), reader(from)));
    return { result: result!, rounds: roots.length, has: (path: string) => existsSync(join(roots.at(-1)!, path)) };
  }
  return { read, git: projects.git(repositoriesOf(shop)[0]!), refresh: () => projects.refresh(shop) };
}

const places = () => readdirSync(join(cache, "offshoot", "git")).map((name) => join(cache, "offshoot", "git", name));

function cachedObjects() {
  const args = [`--git-dir=${places()[0]}/repository`, "cat-file", "--batch-all-objects", "--batch-check"];
  return execFileSync("git", args, { encoding: "utf8" });
}

/** What the result is, apart from where its files were. */
const essence = ({ files, blockers }: Awaited<ReturnType<typeof collectFiles>>) => ({
  files: files.map(({ kustomization, ...file }) => ({ ...file, digest: kustomization?.digest })),
  blockers,
});

const many = (top: string) => Object.fromEntries(Array.from({ length: 501 }, (_, n) => [`${top}/code/${n}.txt`, ""]));
const chart = (name: string, ...local: string[]) =>
  chartText(name, `dependencies: [${local.map((each) => `{name: ${each}, repository: "file://../../libs/${each}"}`)}]`);

describe("a sparse checkout gives what a whole one does", () => {
  const cases: [string, string, Record<string, string>, Record<string, string>, string[]][] = [
    [
      "for a Kustomization in a large folder, with bases, components, transformers and linked files",
      "web",
      {
        ...many("web"),
        "web/kustomization.yaml": `
resources: [k8s/a.yaml, ../shared/base]
components: [../shared/component]
transformers: [../shared/labels]
patches: [{path: k8s/patch.yaml}]
configMapGenerator: [{name: made, files: [key=conf/app.ini], envs: [conf/app.env]}]`,
        "web/k8s/a.yaml": configMapText("a"),
        "web/k8s/patch.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {patched: sure}}",
        "web/conf/app.ini": "ini",
        "settings/app.env": "A=1",
        "shared/base/kustomization.yaml": "resources: [../../deeper]",
        "deeper/kustomization.yml": "resources: [b.yaml]",
        "deeper/b.yaml": configMapText("b"),
        "shared/component/kustomization.yaml":
          "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, nameSuffix: -c}",
        "shared/labels/kustomization.yaml": "resources: [l.yaml]",
        "shared/labels/l.yaml":
          "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}",
      },
      { "web/conf/app.env": "../../settings/app.env" },
      [],
    ],
    [
      "for helmCharts whose chart is in the repository and has a repo too",
      "overlay",
      {
        "overlay/kustomization.yaml": `{helmGlobals: {chartHome: ../charts}, helmCharts: [{name: db, repo: "https://charts.example.com", valuesFile: v.yaml}]}`,
        "charts/db/Chart.yaml": chartText("db"),
        "values/db.yaml": "a: 1",
      },
      { "overlay/v.yaml": "../values/db.yaml" },
      [],
    ],
    [
      "for a chart with file:// dependencies and a linked .helmignore",
      "apps/web/Chart.yaml",
      {
        "apps/web/Chart.yaml": chart("web", "one", "two", "gone"),
        "apps/web/left-out.txt": "",
        "apps/web/templates/a.yaml": configMapText("a"),
        "libs/one/Chart.yaml": chart("one", "three"),
        "libs/two/Chart.yaml": chart("two"),
        "libs/three/Chart.yaml": chart("three"),
        ignore: "left-out.txt",
      },
      { "apps/web/.helmignore": "../../ignore" },
      [],
    ],
    [
      "for links of any name, through links, and to a folder above",
      "current/deploy",
      {
        "v2/deploy/a.yaml": configMapText("a"),
        "v2/beside.yaml": configMapText("beside"),
        "one/b.yaml": configMapText("b"),
        "two/c.yaml": configMapText("c"),
        "three/d.yaml": configMapText("d"),
        "way/[x]*.txt": "",
        ":odd/[x]*.yaml": configMapText("odd"),
      },
      {
        current: "v2",
        "v2/deploy/conf.d": "../../one",
        "v2/deploy/detour": "../../way/../hop",
        hop: "two",
        "v2/deploy/.hidden.yaml": "../../three/d.yaml",
        "v2/deploy/odd.yaml": "../../:odd/[x]*.yaml",
        "v2/deploy/up": "..",
        "v2/deploy/nowhere": "../../src/absent/deeper",
      },
      [],
    ],
    [
      "for what is really missing, or leads out",
      "k",
      { "k/kustomization.yaml": "resources: [../src/absent.yaml, ../absent/base, ../out/a.yaml]" },
      { out: "../../elsewhere", "k/loop": "loop" },
      ["missing-file", "missing-file", "missing-file"],
    ],
  ];
  it.each(cases)("%s", async (_, manifests, files, links, codes) => {
    const remote = monorepo(files, links);
    const shop = await project(remote.path, manifests);
    const { result, has } = await shop.read(collect);
    expect(result.blockers.map(({ code }) => code)).toEqual(codes);
    expect(essence(result)).toEqual(essence(await collectFiles([manifests], remote.path)));
    expect([UNREAD, "web/code"].filter(has)).toEqual([]);
    expect(cachedObjects()).not.toContain(remote.git(["rev-parse", `HEAD:${UNREAD}`]));
    if (codes.length > 0) return;

    remote.commit({ "src/other.txt": "" });
    const next = await shop.read(collect);
    expect([next.rounds, essence(next.result)]).toEqual([1, essence(result)]);
  });

  it("for a values file, which a file beside offshoot.yaml does not replace, even if its reader ignores failures", async () => {
    const remote = monorepo({ "chart/Chart.yaml": chartText("app"), "values/review.yaml": "from: branch" });
    const configFolder = folder({ "values/review.yaml": "from: server" });
    const { result } = await (
      await project(remote.path, "chart")
    ).read(async ({ root }) => ({
      ...(await readValuesFile(
        "values/review.yaml",
        { shown: "chart", files: new Map() },
        { root, configFolder },
      ).catch(() => ({}))),
      blockers: [],
      warnings: [],
    }));
    expect(result).toMatchObject({ text: "from: branch" });
  });

  it("for CI files behind a link, and refuses a link out of the repository", async () => {
    const remote = monorepo({ "ci/main.yml": "build" }, { ".gitlab-ci.yml": "ci/main.yml", out: folder() });
    const { git } = await project(remote.path, ".");
    const read = async (root: string) => readFileSync(join(root, ".gitlab-ci.yml"), "utf8");
    expect(await git.readFiles({}, [".gitlab-ci.yml", ".github/workflows"], read)).toBe("build");
    expect((await refusal(git.readFiles({}, ["out"], read))).code).toBe("outside-source");
  });
});

const overlay = {
  "overlay/kustomization.yaml": "resources: [../a, ../b]",
  ...Object.fromEntries(
    ["a", "b"].flatMap((name) => [
      [`${name}/kustomization.yaml`, `resources: [${name}.yaml]`],
      [`${name}/${name}.yaml`, configMapText(name)],
    ]),
  ),
};
const plain = { "deploy/a.yaml": configMapText("a"), "shared/b.yaml": configMapText("b") };
const linked = { "deploy/more": "../shared" };
const pathsOf = ({ result }: { result: { files: { path: string }[] } }) => result.files.map(({ path }) => path);

describe("blobs", () => {
  it("come with the token, in one request for each step outwards, and in one for a later commit", async () => {
    const remote = monorepo(overlay);
    const { origin, asked } = await serveOverHttp(remote.path, "plum");
    const shop = await project(`${origin}/shop.git`, "overlay", { tokenEnv: "SHOP_TOKEN" });
    const fetches = () =>
      asked.splice(0).filter((each) => each.authorization && each.path.includes("info/refs")).length;
    expect(pathsOf(await shop.read(collect))).toEqual(["a/a.yaml", "b/b.yaml"]);
    expect(fetches()).toBe(3);
    remote.commit({ "a/a.yaml": configMapText("c"), "b/b.yaml": configMapText("d") });
    await shop.read(collect);
    expect(fetches()).toBe(2);
    remote.commit({ [UNREAD]: "Changed" });
    await shop.read(collect);
    expect(fetches()).toBe(1);
  });

  it("that cannot be fetched fail the render, and are not taken for deleted", async () => {
    const remote = monorepo(plain, linked);
    const server = await serveOverHttp(remote.path, undefined);
    const shop = await project(`${server.origin}/shop.git`, "deploy");
    const failing = shop.read((from) => server.close().then(() => collect(from)));
    expect((await refusal(failing)).code).toBe("git-unreachable");
  });

  it.each([
    ["takes no filter", "false", "2"],
    ["takes a filter and gives no single blob", "true", "0"],
  ])("come from a remote that %s", async (_, allowFilter, version) => {
    const remote = monorepo(plain, linked);
    remote.git(["config", "uploadpack.allowFilter", allowFilter]);
    vi.stubEnv("GIT_CONFIG_GLOBAL", join(folder({ config: `[protocol]\nversion=${version}\n` }), "config"));
    const shop = await project(`file://${remote.path}`, "deploy");
    expect(pathsOf(await shop.read(collect))).toEqual(["deploy/a.yaml", "deploy/more/b.yaml"]);
    remote.commit({ "shared/c.yaml": configMapText("c") });
    const next = await shop.read(collect);
    expect([pathsOf(next).at(-1), next.has(UNREAD)]).toEqual(["deploy/more/c.yaml", false]);
    expect(cachedObjects()).toContain(remote.git(["rev-parse", `HEAD:${UNREAD}`]));
  });

  it("of a commit that the remote has dropped are reported as a missing commit", async () => {
    const remote = monorepo(plain);
    const dropped = remote.commit({ "deploy/a.yaml": configMapText("dropped") });
    const shop = await project(remote.path, "deploy");
    await shop.refresh();
    remote.git(["reset", "-q", "--hard", "HEAD^"]);
    remote.git(["reflog", "expire", "--expire=now", "--all"]);
    remote.git(["prune"]);
    expect((await refusal(shop.read(collect, dropped))).code).toBe("missing-commit");
  });

  it("reach callers that share only the cache, all at once and from cold", async () => {
    const remote = monorepo(plain, linked);
    const reads = [1, 2, 3].map(async () => pathsOf(await (await project(remote.path, "deploy")).read(collect)));
    for (const paths of await Promise.all(reads)) expect(paths).toEqual(["deploy/a.yaml", "deploy/more/b.yaml"]);
  });
});

it("one commit that reads a wide folder does not widen the checkouts after the next", async () => {
  const remote = monorepo({ "src/deploy/a.yaml": configMapText("a") }, { "src/deploy/all": ".." });
  const shop = await project(remote.path, "src/deploy");
  expect((await shop.read(collect)).has(UNREAD)).toBe(true);
  rmSync(join(remote.path, "src/deploy/all"));
  remote.commit({});
  await shop.read(collect);
  expect((await shop.read(collect)).has(UNREAD)).toBe(false);
});

describe("the cache's limit", () => {
  function age(days: number, ...paths: string[]) {
    const then = new Date(Date.now() - days * 86_400_000);
    for (const path of paths) utimesSync(path, then, then);
  }
  const stamp = () => join(cache, "offshoot", "git-trimmed");

  it("removes checkouts first, then repositories, and nothing that is in use", async () => {
    const [idle, busy] = [
      await open({ git: monorepo({ large: "x".repeat(2 ** 21) }).path }),
      await open({ git: repository().path }),
    ];
    const [old, current] = [await idle.checkout({}), await busy.checkout({})];
    const root = join(old.folder, "..", "..", "..");
    age(1, dirname(old.folder), join(root, "scratch"), stamp());
    vi.stubEnv("OFFSHOOT_CACHE_SIZE", "1Mi");
    await busy.refresh();
    const isGone = (path: string) =>
      vi.waitFor(() => expect([existsSync(path), ...readdirSync(join(root, "scratch"))]).toEqual([false]), 60_000);
    await isGone(old.folder);
    expect(existsSync(join(root, "repository"))).toBe(true);

    age(1, join(root, "scratch"), stamp());
    vi.stubEnv("OFFSHOOT_CACHE_SIZE", "1");
    await busy.refresh();
    await isGone(join(root, "repository"));
    expect(places().filter((place) => existsSync(join(place, "repository")))).toEqual([
      join(current.folder, "../../.."),
    ]);
    expect(await current.isIntact!()).toBe(true);
    vi.stubEnv("OFFSHOOT_CACHE_SIZE", "1Gi");
    expect(readFileSync(join((await idle.checkout({})).folder, "app.yaml"), "utf8")).toBe("one\n");
  });

  it("forgets a remote that nobody has used for a month", async () => {
    const [idle, busy] = [await open({ git: repository().path }), await open({ git: repository().path })];
    const place = dirname((await idle.checkout({})).folder);
    const root = join(place, "..", "..");
    await busy.refresh();
    age(31, place, root, join(root, "scratch"), stamp());
    await busy.refresh();
    await vi.waitFor(() => expect(places().map((each) => each === root)).toEqual([false]), 60_000);
  });

  it("removes an unused checkout that does not state its size, and keeps one that does", async () => {
    const source = await open({ git: repository().path });
    const kept = dirname((await source.checkout({})).folder);
    const unmeasured = join(kept, "..", "unmeasured");
    mkdirSync(join(unmeasured, "files"), { recursive: true });
    age(1, kept, unmeasured);
    rmSync(stamp(), { force: true });
    await source.refresh();
    await vi.waitFor(() => expect([unmeasured, kept].map(existsSync)).toEqual([false, true]), 60_000);
  });

  it("counts a checkout as in use for as long as its render takes", async () => {
    const shop = await project(monorepo(plain).path, "deploy");
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const slow = await shop.read(async (from) => {
      const place = dirname(from.root!);
      age(1, place);
      const aged = statSync(place).mtimeMs;
      const result = await collect(from);
      vi.advanceTimersByTime(60_000);
      await vi.waitFor(() => expect(statSync(place).mtimeMs).toBeGreaterThan(aged), 60_000);
      return result;
    });
    expect([pathsOf(slow), vi.getTimerCount()]).toEqual([["deploy/a.yaml"], 0]);
  });

  it("must be a size", async () => {
    vi.stubEnv("OFFSHOOT_CACHE_SIZE", "plenty");
    expect((await refusal((await open({ git: repository().path })).checkout({}))).code).toBe("bad-cache-size");
  });
});
