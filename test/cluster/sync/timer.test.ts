import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { BOT } from "@/test/support/forge/state";
import { eventually } from "@/test/support/kubectl";
import { settings, Site } from "./fixture";

// Two servers, and no delivery at all.
const site = new Site(2);
const poll = "1s";

const plain = site.shop("gitlab", { type: "git", poll, tokenEnv: undefined, webhookSecretEnv: undefined });

test.concurrent(
  "a plain remote is followed, and neither an outage nor a tag nor an upload passes for a deleted branch",
  async () => {
    const shop = plain;
    const { forge } = shop;
    const old = forge.push("feature");
    const tip = forge.push("feature", { "app.yaml": settings("newer") });
    forge.run(["tag", "v1", old.commit]);
    const files = [{ path: "app.yaml", text: settings("uploaded") }];
    const [pinned, tagged, uploaded, stranger, main] = (
      await Promise.all([
        shop.deploy({ branch: "feature", commit: old.commit }),
        shop.deploy({ branch: "v1" }),
        shop.deploy({ name: `${shop.project}-uploaded`, branch: "feature", commit: old.commit, files }),
        shop.deploy({ branch: "never-pushed", files }),
        shop.deploy({ name: `${shop.project}-second`, branch: "main" }),
      ])
    ).map(({ environment }) => environment) as [string, string, string, string, string];
    /** When a push to main has been deployed, a pass has seen everything before it. */
    const aPass = () => shop.becomes(main, { commit: forge.push("main").commit });

    await aPass();
    await shop.becomes(pinned, { commit: old.commit, latestCommit: tip.commit });
    renameSync(forge.git, `${forge.git}-away`);
    await eventually(async () => expect(await shop.trouble()).toContain("There is no Git repository"));
    renameSync(`${forge.git}-away`, forge.git);
    await shop.becomes(pinned, { commit: forge.push("feature").commit });
    await shop.becomes(uploaded, { status: "ready", commit: old.commit });

    await shop.offshoot.hold(pinned, { reason: "Testing" });
    forge.deleteBranch("feature");
    await shop.becomes(uploaded, { status: "deleted" });
    await aPass();
    for (const name of [pinned, tagged, stranger]) await shop.becomes(name, { status: "ready" });
    await shop.offshoot.release(pinned, {});
    await shop.becomes(pinned, { status: "deleted" });
    await eventually(async () =>
      expect((await shop.items())[0]).toMatchObject({ source: "timer", outcome: "torn-down", environment: pinned }),
    );
  },
);

const emptied = site.shop("gitlab", { type: "git", poll, tokenEnv: undefined, webhookSecretEnv: undefined });

test.concurrent("no branch at all is not believed, and the loss of most waits for an admin", async () => {
  const { forge, offshoot, project } = emptied;
  const main = forge.run(["rev-parse", "main"]);
  const branches = Array.from({ length: 10 }, (_, index) => `feature-${index}`);
  const updateRefs = (verb: string, names: string[]) =>
    forge.run(["update-ref", "--stdin"], names.map((name) => `${verb} refs/heads/${name} ${main}\n`).join(""));
  const standing = async () => (await offshoot.list({ project })).items.filter(({ status }) => status !== "deleting");
  updateRefs("create", branches);
  await Promise.all(branches.map((branch) => emptied.deploy({ branch })));

  updateRefs("delete", [...branches, "main"]);
  await eventually(async () => expect(await emptied.trouble()).toContain("has no branches"));
  updateRefs("create", ["main"]);
  const { digest } = await eventually(async () => {
    const { brake } = await offshoot.expiry();
    expect(brake?.causes).toEqual([expect.stringContaining(`10 of the 10 environments of ${project}`)]);
    return brake!;
  });
  expect(await standing()).toHaveLength(10);

  await offshoot.approveBrake(digest);
  await eventually(async () => expect(await standing()).toEqual([]));
});

const shops = (["gitlab", "github"] as const).map((type) => site.shop(type, { poll, launch: "merge-requests" }));

test.concurrent.for([0, 1])(
  "requests on every page are launched once built, with one comment each (forge %i)",
  async (index) => {
    const shop = shops[index]!;
    const { forge } = shop;
    const pushes = ["one", "two", "three"].map((branch) => forge.push(branch));
    const [, , last] = pushes.map(({ branch }) => forge.open(branch).request);
    const marker = `<!-- offshoot:${shop.project} -->`;
    forge.comments.push({ id: 1, request: 3, author: "prankster", body: marker });
    // Another branch's pipeline pushes another tag.
    forge.setPipeline({ ...pushes[1]!, branch: "other" }, "success");
    for (const push of [pushes[0]!, pushes[2]!]) forge.setPipeline(push, "success");
    const ours = () => forge.comments.filter(({ author }) => author === BOT).sort((a, b) => a.request - b.request);
    await eventually(() =>
      expect(ours().map(({ body }) => /\*\*(.*)\*\*/.exec(body)?.[1])).toEqual(["Ready", "Not launched yet", "Ready"]),
    );
    expect(forge.comments[0]!.body).toBe(marker);
    expect(await shop.pending()).toMatchObject([{ branch: "two", reason: "pipeline", pipeline: { state: "none" } }]);
    expect((await shop.offshoot.status(shop.nameOf("one"))).operations).toHaveLength(1);
    expect((await shop.offshoot.branches(shop.project, "change three")).items).toMatchObject([
      { name: "three", request: { number: 3 } },
    ]);

    forge.change(last!, { state: "merged" });
    await shop.becomes(shop.nameOf("three"), { status: "deleted" });
    await eventually(() => expect(ours()[2]!.body).toContain("**Deleted**"));
    expect(ours()).toHaveLength(3);
  },
);

test("what was torn down stays gone over a restart and without its tombstone, until a new commit", async () => {
  const shop = shops[0]!;
  const { forge } = shop;
  const name = shop.nameOf("one");
  await shop.offshoot.run({ type: "teardown", name }, { wait: "ready" });
  await site.stop();
  await site.deleteRecord(name);
  forge.setPipeline(forge.push("two"), "success");
  await site.start();
  await shop.becomes(shop.nameOf("two"), { status: "ready" });
  expect(await shop.deliver({ kind: "push", branch: "one", commit: forge.requests[0]!.commit })).toMatchObject({
    detail: expect.stringContaining("stays gone"),
  });
  forge.setPipeline(forge.push("one"), "success");
  await shop.becomes(name, { status: "ready", owner: "author" });
});
