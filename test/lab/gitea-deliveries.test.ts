import { expect, it } from "vitest";
import { eventually } from "@/test/support/kubectl";
import { followGitea, note } from "./support/pull-requests";

it("with no token, deliveries alone launch a labelled request, and end it with its label, its closing or its branch", async () => {
  const shop = await followGitea({
    webhook: "form",
    forge: { tokenEnv: undefined, label: "review", skipDrafts: true },
  });
  const { id } = await shop.api("POST", "/labels", { name: "review", color: "#00aabb" });
  const lists = (expected: object) =>
    eventually(async () => expect((await shop.inbox()).items).toContainEqual(expect.objectContaining(expected)));
  shop.push("topic");
  const { number } = await shop.open("topic", { title: "WIP: Topic", labels: [id] });
  await lists({ detail: `#${number} is a draft.` });

  const edit = (changes: object) => () => shop.api("PATCH", `/pulls/${number}`, changes);
  const labels = `/issues/${number}/labels`;
  const leadsTo = async (status: string, change: () => unknown) => {
    await change();
    await shop.becomes("topic", { status });
  };
  await leadsTo("ready", edit({ title: "Topic" }));
  await leadsTo("deleted", () => shop.api("DELETE", labels));
  await leadsTo("ready", () => shop.api("POST", labels, { labels: [id] }));

  // Gitea's delivery of this lists no label at all.
  const { length: before } = (await shop.inbox()).items;
  const other = await shop.api("POST", "/labels", { name: "bug", color: "#aa0000" });
  await shop.api("PUT", labels, { labels: [id, other.id] });
  await eventually(async () => {
    const { items } = await shop.inbox();
    expect(items.length).toBeGreaterThan(before);
    expect(items[0]).toMatchObject({ outcome: "ignored", detail: expect.stringContaining("already") });
  });

  await leadsTo("deleted", edit({ state: "closed" }));
  await leadsTo("ready", edit({ state: "open" }));
  await leadsTo("deleted", () => shop.clone.git(["push", "-q", "origin", ":topic"]));
  expect(await shop.api("GET", `/issues/${number}/comments`)).toEqual([]);

  await shop.addWebhook("another-secret");
  shop.push("other");
  await lists({ outcome: "refused" });
});

const workflow = (on: string, name = "") =>
  `${name && `name: ${name}\n`}on: ${on}\njobs: {image: {runs-on: none, steps: [{run: make}]}}\n`;

it.each(["FORGE_TOKEN", undefined])(
  "with the token %s, a commit waits for each job of Gitea's own workflows",
  async (tokenEnv) => {
    const files = {
      ...note,
      ".gitea/workflows/ci.yml": workflow("pull_request", "Build"),
      ".gitea/workflows/lint.yml": workflow("push"),
    };
    const shop = await followGitea({ files, webhook: "json", forge: { tokenEnv, deployOn: "pipeline" } });
    const commit = shop.push("topic");
    // No runner takes these jobs, so the test reports their end.
    const jobs = (count: number) =>
      eventually(async () => {
        const { statuses } = await shop.api("GET", `/commits/${commit}/status`);
        expect(statuses).toHaveLength(count);
        return statuses.filter(({ status }: any) => status === "pending").map(({ context }: any) => context);
      });
    await shop.report(commit, (await jobs(1))[0], "success");
    await shop.open("topic");
    const [build] = await jobs(2);
    await shop.waits({
      pipeline: { state: "building", url: expect.stringContaining(`${shop.url.slice(0, -4)}/actions/runs/`) },
    });
    await shop.report(commit, build, "success");
    await shop.becomes("topic", { status: "ready", commit });
  },
);

it("a bot's status is no build before the checks that are expected have registered", async () => {
  const shop = await followGitea({ forge: { launch: "manual" } });
  const state = async (commit: string) => (await shop.verdict("topic", commit)).state;
  const first = shop.push("topic");
  await shop.report(first, "license/cla", "success");
  await shop.report(first, "offshoot/other", "success");
  expect(await state(first)).toBe("none");
  await shop.report(first, "ci/build", "success");
  expect(await state(first)).toBe("built");

  const second = shop.push("topic");
  await shop.report(second, "some-bot", "success");
  expect(await state(second)).toBe("building");
  // More than Gitea puts on one page.
  await shop.report(second, "ci/build", "failure");
  for (let count = 0; count < 50; count++) await shop.report(second, "some-bot", "success");
  expect(await state(second)).toBe("failed");
  await shop.report(second, "ci/build", "success");
  expect(await state(second)).toBe("built");

  // Gitea starts no workflow for this message, which is how a commit looks until its workflows have registered.
  const third = shop.clone.commit({ ".gitea/workflows/ci.yml": workflow("push", "Build") }, "Wait [skip ci]");
  shop.clone.git(["push", "-q", "origin", "topic", "topic:main"]);
  await shop.report(third, "ci/build", "success");
  await shop.report(third, "some-bot", "success");
  expect(await state(third)).toBe("building");
  await shop.api("PUT", "/actions/workflows/ci.yml/disable");
  expect(await state(third)).toBe("built");
});
