import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { LocalForge } from "@/test/support/forge/local-forge";
import { settings, Site } from "./fixture";

const components = { api: { git: "", deployOn: "push" } };
let api: LocalForge;
beforeAll(async () => {
  api = await LocalForge.start("github", { "code.txt": "" });
  components.api.git = api.git;
});
afterAll(() => api.close());

const site = new Site(2);
const shop = site.shop("gitlab", { poll: "1s" });
const manifestsOnly = site.shop("github", { poll: "1s", launch: "merge-requests" }, { components });
const plain = site.shop("github", { poll: "1s" });
const launch = async (branch: string) => (await shop.deploy({ branch })).environment;

it("an environment of a tag outlives word that a branch of that name was deleted", async () => {
  const { forge } = plain;
  forge.run(["tag", "v3", "main"]);
  const { environment } = await plain.deploy({ branch: "v3" });
  // The first may come before the tag has been seen, and the second cannot.
  await plain.deliver({ kind: "push", branch: "v3", commit: null });
  expect(await plain.deliver({ kind: "push", branch: "v3", commit: null })).toMatchObject({ outcome: "ignored" });
  expect((await plain.offshoot.status(environment)).status).toBe("ready");
});

it("a source that holds only manifests waits for no pipeline", async () => {
  const { forge } = manifestsOnly;
  const name = manifestsOnly.nameOf("cart");
  const { commit } = forge.push("cart");
  api.push("cart");
  const { request } = forge.open("cart");
  await manifestsOnly.becomes(name, { commit, components: [{ branch: "cart" }] });
  forge.change(request, { state: "merged" });
  await manifestsOnly.becomes(name, { commit: forge.push("main").commit, components: [{ branch: "cart" }] });
  api.deleteBranch("cart");
  await manifestsOnly.becomes(name, { status: "deleted" });
});

describe("when a project gains components", () => {
  const first: Record<string, string> = {};
  const keepsItsCommit = async (branch: string) => {
    const name = shop.nameOf(branch);
    await shop.becomes(name, { components: [{ name: "api" }, { name: "docs" }] });
    const found = await shop.becomes(name, { components: [{ commit: api.push("main").commit }, {}] });
    expect(found.commit).toBe(first[branch]);
    return found;
  };

  beforeAll(async () => {
    const { forge } = shop;
    for (const branch of ["unbuilt", "back", "release"]) first[branch] = forge.push(branch).commit;
    first.v1 = first.release!;
    forge.run(["tag", "v1", "release"]);
    forge.setPipeline(forge.push("main"), "success");
    const [, back] = await Promise.all([launch("unbuilt"), launch("back"), launch("v1")]);
    const second = forge.push("back", { "app.yaml": settings("again") });
    forge.setPipeline(second, "success");
    await shop.becomes(back, { commit: second.commit });
    await shop.offshoot.run({ type: "deploy", request: { name: back, rollback: true } }, { wait: "applied" });
    await site.reconfigure(shop, { components: { ...components, docs: { paths: "app.yaml" } } }, () =>
      forge.setPipeline(forge.push("unbuilt"), "failed"),
    );
  });

  it("an environment of a tag stays on the tag", async () => {
    expect((await keepsItsCommit("v1")).source).toMatchObject({ branch: "v1" });
  });

  it("a rollback stands", () => keepsItsCommit("back"));

  it("no commit whose pipeline failed comes with them", async () => {
    const name = shop.nameOf("unbuilt");
    await shop.becomes(name, { commit: first.unbuilt, pending: { reason: "pipeline" } });
    const { commit } = shop.forge.setPipeline(shop.forge.push("unbuilt"), "success").pipeline;
    await shop.becomes(name, { commit, components: [{ name: "api" }, { name: "docs" }] });
  });

  it("a rollback to a revision without them stands", async () => {
    const name = shop.nameOf("unbuilt");
    await shop.offshoot.run({ type: "deploy", request: { name, revision: 1 } }, { wait: "applied" });
    await shop.deliver({ kind: "push", branch: "unbuilt", commit: shop.forge.run(["rev-parse", "unbuilt"]) });
    const { commit, components: running } = await shop.offshoot.status(name);
    expect([commit, running]).toEqual([first.unbuilt, undefined]);
  });
});

it("an environment of a component's tag outlives an override of that component", async () => {
  api.run(["tag", "v2", "main"]);
  const { environment } = await manifestsOnly.deploy({ branch: "v2", components: { api: "main" } });
  // The first may meet the launch's own reconcile, and the second cannot.
  await manifestsOnly.deliver({ kind: "push", branch: "v2", commit: null });
  await manifestsOnly.deliver({ kind: "push", branch: "v2", commit: null });
  await manifestsOnly.becomes(environment, { status: "ready", components: [{ commit: api.push("main").commit }] });
});
