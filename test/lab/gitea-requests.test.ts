import { expect, it } from "vitest";
import { eventually, kubectl } from "@/test/support/kubectl";
import { giteaUser } from "./support/gitea";
import { followGitea } from "./support/pull-requests";
import { pushImage, site } from "./support/registry";
import { shows } from "./support/server";

it.each(["webhook", "timer"])(
  "by %s, a pull request is launched when it is built, follows pushes, has one comment, and goes at its merge",
  async (source) => {
    const shop = await followGitea({
      files: site(source, "${COMMIT}"),
      webhook: source === "webhook" ? "json" : undefined,
    });
    const branch = "fix/Login#2";
    const build = async (commit: string, text: string) => {
      await pushImage(source, commit, text);
      await shop.report(commit, "ci/build", "success");
    };
    const first = shop.push(branch);
    await shop.report(first, "ci/build", "pending");
    const { number, html_url: link } = await shop.open(branch);
    await shop.waits({ commit: first, launch: true, pipeline: { state: "building" } });
    await build(first, "one");
    const { name, url } = await shop.becomes(branch, {
      status: "ready",
      owner: "operator",
      request: { number, url: link },
    });
    await shows(url, "one");
    const comment = await shop.commentSays(number, `**Ready** at \`${first.slice(0, 7)}\``);
    const ours = { context: `offshoot/${name}`, status: "success", target_url: `${shop.server.url}/go/${name}` };
    await eventually(async () =>
      expect((await shop.api("GET", `/commits/${first}/status`)).statuses).toContainEqual(
        expect.objectContaining(ours),
      ),
    );

    const second = shop.push(branch);
    await shop.report(second, "ci/build", "failure");
    await shop.becomes(branch, { commit: first, pending: { commit: second, pipeline: { state: "failed" } } });
    await build(second, "two");
    await shows(url, "two");
    expect(await shop.commentSays(number, `**Ready** at \`${second.slice(0, 7)}\``)).toMatchObject({ id: comment.id });

    await shop.merge(number, { delete_branch_after_merge: source === "timer" });
    await shop.commentSays(number, `#${number} was merged`);
    await eventually(async () => expect(await kubectl(["get", "namespace", name, "--ignore-not-found"])).toBe(""));
    const { items, forges } = await shop.inbox();
    expect(items).toContainEqual(expect.objectContaining({ source, outcome: "torn-down" }));
    expect(forges).toMatchObject([{ type: "gitea", trouble: [] }]);
  },
);

it("a fork's request, and one that has no branch, wait for approval, and only the project's own start as clones", async () => {
  const shop = await followGitea({ forge: { deployOn: "push" }, cloneFrom: "main" });
  await shop.server.json("POST", "/deploys?wait=ready", { project: shop.name, branch: "main" });
  const user = await giteaUser();
  await shop.api("PUT", `/collaborators/${user}`, { permission: "read" });
  const { clone_url: fork } = await shop.api("POST", "/forks", {}, user);
  const origin = shop.clone.git(["remote", "get-url", "origin"]).replace("//operator:", `//${user}:`);
  const commit = shop.clone.commit({ "theirs.txt": "" });
  shop.clone.git(["push", "-q", new URL(new URL(fork).pathname, origin).href, "main"]);
  const { number } = await shop.open(`${user}:main`, {}, user);
  const branch = `fork:${number}`;
  await shop.waits({ branch, commit, reason: "approval" });
  await shop.server.json("POST", "/deploys?wait=ready", { project: shop.name, branch, options: { approve: commit } });
  await shop.commentSays(number, "**Ready**");
  await shop.becomes(branch, { status: "ready", operations: [{ type: "deploy" }] });

  // Reading the repository is enough for this.
  const pushed = shop.clone.commit({ "more.txt": "" });
  shop.clone.git(["push", "-q", origin, "HEAD:refs/for/main/main"]);
  await shop.waits({ branch: `fork:${number + 1}`, commit: pushed, reason: "approval" });

  const own = shop.push("topic");
  await shop.open("topic");
  await shop.becomes("topic", { status: "ready", commit: own, operations: [{ type: "clone" }] });
});
