import { rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { beforeEach, describe, expect, it, vi } from "vitest";
import type { Context } from "@/lib/operations/context";
import { renderCheckout } from "@/lib/operations/deploy/checkout";
import { collectFiles } from "@/lib/manifests/files";
import { render } from "@/lib/manifests/render";
import { submoduleRemote } from "@/lib/sources/git/submodule-address";
import { chartText } from "@/test/support/charts";
import { configMapText, noCluster } from "@/test/support/manifests";
import { folder, load, repository, serveOverHttp } from "./fixtures";

type Repository = ReturnType<typeof repository>;

beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", folder()).stubEnv("SHOP_TOKEN", "tangerine"));

function repositoryOf(files: Record<string, string>) {
  const made = repository();
  rmSync(join(made.path, "app.yaml"));
  made.commit(files);
  return made;
}

/** As a clone has it before `git submodule update`. By default its address is relative. */
function link(parent: Repository, path: string, child: Repository, address = `../${basename(child.path)}.git`) {
  for (const [key, value] of Object.entries({ path, url: address }))
    parent.git(["config", "-f", ".gitmodules", `submodule.${path}.${key}`, value]);
  parent.git(["update-index", "--add", "--cacheinfo", `160000,${child.git(["rev-parse", "HEAD"])},${path}`]);
  parent.git(["add", ".gitmodules"]);
  parent.git(["commit", "-qm", "Add a submodule"]);
  parent.git(["checkout", "-q", "--", path]);
}

async function host(of: Repository, token: string | undefined) {
  const served = await serveOverHttp(dirname(of.path), token);
  return { ...served, addressOf: ({ path }: Repository) => `${served.origin}/${basename(path)}.git` };
}

async function renderProject(source: object, manifests: string, addresses: string[] = []) {
  const projects = await load(JSON.stringify({ projects: { shop: { source, manifests } } }));
  const project = projects.require("shop");
  const checkout = await projects.checkout(project, { branch: "main" });
  const context = { signal: new AbortController().signal } as Context;
  const result = (await renderCheckout(context, project, checkout, addresses, (from) =>
    render(noCluster, from, {}, { addresses }),
  ))!;
  return { names: result.manifests.map(({ object }) => object.metadata.name), blockers: result.blockers };
}

describe("a submodule of a Git source", () => {
  it("is fetched at its recorded commit with the source's token, with its own, and only if it is reached", async () => {
    const [inner, base, unused] = ["inner", "base", "unused"].map((name) =>
      repositoryOf({ [`${name}.yaml`]: configMapText(name) }),
    ) as [Repository, Repository, Repository];
    const shop = repositoryOf({ "deploy/a.yaml": configMapText("a") });
    link(base, "inner", inner);
    link(shop, "deploy/base", base);
    link(shop, "vendor/unused", unused);
    base.commit({ "later.yaml": configMapText("later") });
    const own = await host(shop, "tangerine");
    const source = { git: own.addressOf(shop), tokenEnv: "SHOP_TOKEN" };
    expect(await renderProject(source, "deploy")).toEqual({ names: ["a", "base", "inner"], blockers: [] });
    expect(await renderProject(source, "deploy/base/inner/inner.yaml")).toEqual({ names: ["inner"], blockers: [] });
    expect(own.asked.filter(({ path }) => path.includes(basename(unused.path)))).toEqual([]);

    // What one source's token fetched is not there for a source that has none.
    const other = repositoryOf({ "README.md": "" });
    link(other, "base", base, own.addressOf(base));
    const { blockers } = await renderProject({ git: other.path }, "base", [own.origin]);
    expect(blockers).toMatchObject([{ code: "submodule-failed", file: "base" }]);
  });

  it("is fetched when a Kustomization or a symlink leads into it", async () => {
    const base = repositoryOf({ "k/kustomization.yaml": "resources: [b.yaml]", "k/b.yaml": configMapText("b") });
    const shop = repositoryOf({ "overlay/kustomization.yaml": "resources: [../vendor/k]", "plain/README.md": "" });
    symlinkSync("../vendor/k/b.yaml", join(shop.path, "plain/b.yaml"));
    shop.commit({});
    link(shop, "vendor", base, `../${basename(base.path)}`);
    for (const manifests of ["overlay", "plain"])
      expect(await renderProject({ git: shop.path }, manifests)).toEqual({ names: ["b"], blockers: [] });
  });

  it("on another host needs allow.addresses, and never gets the token", async () => {
    const [base, shop] = [
      repositoryOf({ "b.yaml": configMapText("b") }),
      repositoryOf({ "a.yaml": configMapText("a") }),
    ];
    const [own, open, closed] = [await host(shop, "tangerine"), await host(shop, undefined), await host(shop, "other")];
    link(shop, "base", base, open.addressOf(base));
    link(shop, "closed", base, closed.addressOf(base));
    const source = { git: own.addressOf(shop), tokenEnv: "SHOP_TOKEN" };
    expect((await renderProject(source, ".")).blockers).toMatchObject([
      { code: "address-not-allowed", file: "base" },
      { code: "address-not-allowed", file: "closed" },
    ]);
    expect([...open.asked, ...closed.asked]).toEqual([]);
    expect(await renderProject(source, ".", [open.origin, closed.origin])).toMatchObject({
      names: ["a", "b"],
      blockers: [{ code: "submodule-failed", file: "closed" }],
    });
    expect([...open.asked, ...closed.asked].filter(({ authorization }) => authorization)).toEqual([]);
  });

  it("with no address is a blocker", async () => {
    const shop = repositoryOf({ "a.yaml": configMapText("a") });
    link(shop, "base", repository());
    shop.git(["rm", "-q", ".gitmodules"]);
    shop.git(["commit", "-qm", "Lose the address"]);
    expect((await renderProject({ git: shop.path }, ".")).blockers).toMatchObject([{ code: "submodule-failed" }]);
    expect((await collectFiles([shop.path])).blockers).toMatchObject([{ code: "missing-submodule" }]);
  });

  const HTTPS = "https://git.example.com/acme/shop.git";
  const SSH = "git@git.example.com:acme/shop.git";
  it.each([
    [HTTPS, "../base.git", "https://git.example.com/acme/base.git"],
    [HTTPS, "git@git.example.com:lib/base.git", "https://git.example.com/lib/base.git"],
    [HTTPS, "http://git.example.com:8080/base.git", "https://git.example.com/base.git"],
    [SSH, "../../lib/base.git", "git@git.example.com:lib/base.git"],
    [SSH, "https://git.example.com/lib/base.git", "git@git.example.com:lib/base.git"],
    ["/srv/git/shop", "../base", "/srv/git/base"],
    [HTTPS, "https://git.example.com:8443/base.git", undefined],
    [HTTPS, "https://git.example.com@other.example.com/base.git", undefined],
    [HTTPS, "../../../other.example.com/base.git", undefined],
    [HTTPS, "https://git.example.com/api?x=", undefined],
    [HTTPS, "/srv/git/base", undefined],
    [HTTPS, "file:///srv/git/base", undefined],
    [HTTPS, "ext::program", undefined],
    ["/srv/git/shop", "/srv/git/base", undefined],
    ["/srv/git/shop", "../../private", undefined],
  ])("of %s at %s is fetched from %s", (git, written, expected) => {
    expect(submoduleRemote(written, git, { git }, [])?.git).toBe(expected);
  });
});

it("a remote base's submodule is fetched from an allowed address", async () => {
  const inner = repositoryOf({ "b.yaml": configMapText("b") });
  const base = repositoryOf({ "kustomization.yaml": "resources: [inner/b.yaml]" });
  link(base, "inner", inner);
  const { addressOf } = await host(base, undefined);
  const source = { directory: folder({ "kustomization.yaml": `resources: ["${addressOf(base)}?ref=main"]` }) };
  expect(await renderProject(source, ".", [base, inner].map(addressOf))).toEqual({ names: ["b"], blockers: [] });
  expect((await renderProject(source, ".", [addressOf(base)])).blockers).toMatchObject([
    { code: "address-not-allowed", evidence: [expect.stringContaining("the submodule inner")] },
  ]);
});

it.each([
  ["plain files", { "a.yaml": configMapText() }, "base"],
  ["a Kustomization", { "kustomization.yaml": "resources: [base/k]" }, "base"],
  ["a chart", { "Chart.yaml": chartText("app") }, "charts/db"],
  ["a dependency", { "Chart.yaml": chartText("app", "dependencies: [{name: a, repository: 'file://b/a'}]") }, "b"],
])("a submodule that a working tree has not checked out is a blocker under %s", async (_, files, path) => {
  const shop = repositoryOf(files);
  link(shop, path, repository());
  expect((await collectFiles([shop.path])).blockers).toMatchObject([{ code: "missing-submodule" }]);
  rmSync(join(shop.path, ".git"), { recursive: true });
  expect((await renderProject({ directory: shop.path }, ".")).blockers).toMatchObject([
    { code: "missing-submodule", file: path },
  ]);
});
