import { renameSync } from "node:fs";
import { afterAll, beforeAll, expect, it } from "vitest";
import { LocalForge } from "@/test/support/forge/local-forge";
import { eventually } from "@/test/support/kubectl";
import { Site } from "./fixture";

const components = { api: { git: "" } };
let api: LocalForge;
beforeAll(async () => {
  api = await LocalForge.start("github", { "code.txt": "" });
  components.api.git = api.git;
});
afterAll(() => api.close());

const site = new Site();
const manifest = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${ENVIRONMENT}"}\ndata: {api: "${API_COMMIT}"}\n';
const shop = site.shop("github", { deployOn: "push", poll: "1s" }, { components, ttl: "3d" }, { "app.yaml": manifest });
const runs = (name: string, expected: object) => shop.becomes(name, { components: [expected] });

async function launch(branch: string) {
  shop.forge.push(branch);
  return (await shop.deploy({ branch })).environment;
}

it("a fallback's commit reaches environments in turn, renews none, and waits for those that are held or asleep", async () => {
  const [one, two, held, asleep] = await Promise.all([launch("one"), launch("two"), launch("held"), launch("asleep")]);
  await shop.offshoot.hold(held, { reason: "Testing" });
  await shop.offshoot.run({ type: "sleep", name: asleep }, { wait: "ready" });
  const { expiresAt, components: before } = await shop.offshoot.status(one);

  const { commit } = api.push("main");
  expect(await runs(one, { commit, origin: "fallback" })).toMatchObject({ expiresAt });
  await runs(two, { commit });
  for (const name of [held, asleep]) await runs(name, { commit: before![0]!.commit, latestCommit: commit });
  await shop.offshoot.release(held, {});
  await shop.offshoot.run({ type: "wake", name: asleep }, { wait: "ready" });
  for (const name of [held, asleep]) await runs(name, { commit });
});

it("a rollback stays until that repository is pushed to", async () => {
  const { commit: first } = api.push("back");
  const name = await launch("back");
  await runs(name, { commit: api.push("back").commit });
  await shop.offshoot.run({ type: "deploy", request: { name, rollback: true } }, { wait: "applied" });
  await shop.becomes(name, { commit: shop.forge.push("back").commit, components: [{ commit: first }] });
  await runs(name, { commit: api.push("back").commit });
});

it("an override's branch is followed", async () => {
  api.push("release");
  shop.forge.push("set");
  const { environment } = await shop.deploy({ branch: "set", components: { api: "release" } });
  await runs(environment, { origin: "override", commit: api.push("release").commit });
});

it("a repository that is away is named, and has not lost its branch", async () => {
  api.push("away");
  const name = await launch("away");
  renameSync(api.git, `${api.git}-away`);
  await eventually(async () => expect(await shop.trouble()).toContain("api: There is no Git repository"));
  shop.forge.push("away");
  await shop.becomes(name, {
    pending: { reason: "blocked", message: expect.stringContaining("api cannot be reached") },
  });
  await shop.deliver(shop.forge.deleteBranch("away"));
  expect((await shop.offshoot.queue({})).items.map((item) => item.name)).not.toContain(name);

  renameSync(`${api.git}-away`, api.git);
  await shop.becomes(name, { source: { branch: "main" }, components: [{ branch: "away" }] });
  expect((await shop.offshoot.queue({})).items.map((item) => item.name)).not.toContain(name);
  api.deleteBranch("away");
  await shop.becomes(name, { status: "deleted" });
});
