import { renameSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { afterAll, expect, test } from "vitest";
import type { CommitRange } from "@/lib/model/commits";
import { LocalForge } from "@/test/support/forge/local-forge";
import { settings, Site } from "./fixture";

const [web, api] = [await LocalForge.start("gitlab", { a: "1" }), await LocalForge.start("gitlab", { "mail/a": "1" })];
afterAll(() => [web, api].forEach((each) => each.close()));

/** Takes connections, and answers none. */
const silent = createServer((socket) => void socket.unref().on("error", () => {})).unref();
await new Promise<void>((listening) => silent.listen(0, "127.0.0.1", listening));
afterAll(() => void silent.close());

const site = new Site();
const files = (greeting: string) => ({ "deploy/app.yaml": settings(greeting) });
const manual = { deployOn: "manual", poll: "1d" };
const single = site.shop("gitlab", manual, { manifests: "deploy" }, files("${COMMIT}"));
const still = site.shop("github", manual, { manifests: "deploy" }, files("hello"));
const components = {
  web: { git: web.git },
  mail: { git: api.git, paths: ["mail"] },
  cart: { paths: ["cart"] },
};
const several = site.shop(
  "github",
  manual,
  { manifests: "deploy", components },
  { ...files("${WEB_COMMIT} ${MAIL_COMMIT} ${CART_COMMIT}"), "cart/a": "1" },
);
const broken = site.shop("github", manual, {
  components: {
    web: components.web,
    lost: { git: `${web.git}-lost` },
    slow: { git: `http://127.0.0.1:${(silent.address() as AddressInfo).port}/slow.git` },
  },
});

/** Pushes a commit with this subject. */
function push(forge: LocalForge, branch: string, subject: string, changed: Record<string, string> = {}) {
  const { commit } = forge.push(branch, changed);
  const who = ["-c", "user.name=developer", "-c", "user.email=developer@example.com"];
  const named = forge.run([...who, "commit-tree", `${commit}^{tree}`, "-p", `${commit}^`], subject);
  forge.run(["update-ref", `refs/heads/${branch}`, named]);
  return named;
}

const told = (ranges: CommitRange[] = []) =>
  ranges.map(({ component, move, added, removed }) =>
    [
      component,
      move,
      added?.items.map(({ subject }) => `+${subject}`),
      removed?.items.map(({ subject }) => `-${subject}`),
    ]
      .flatMap((part) => part ?? [])
      .join(" "),
  );

const plan = (shop: typeof single, branch: string, more = {}) =>
  shop.offshoot.plan({ project: shop.project, branch, ...more });

test("a preview, the history and the request's comment list the commits since the revision before", async () => {
  const { forge, offshoot } = single;
  push(forge, "topic", "one");
  await single.deliver(forge.open("topic"));
  expect((await single.deploy({ branch: "topic" })).commits).toBeUndefined();
  for (let number = 1; number < 22; number++) push(forge, "topic", `step ${number}`);
  const commit = push(forge, "topic", "Thank @all");

  const { commits, digest } = await plan(single, "topic");
  const url = `${forge.url}/acme/shop/-/commit/${commit}`;
  expect(commits).toMatchObject([{ move: "forward", to: commit, added: { total: 22 }, removed: { total: 0 } }]);
  expect(commits![0]!.added!.items).toHaveLength(20);
  expect(commits![0]!.added!.items[0]).toEqual({ commit, subject: "Thank @all", author: "developer", url });

  await single.deploy({ branch: "topic", digest });
  expect((await offshoot.history(single.nameOf("topic"))).items.map((item) => item.commits)).toEqual([
    commits,
    undefined,
  ]);
  const { body } = await single.commentSays(`(${url}) \`Thank @all\` by \`developer\``);
  expect(body).toContain("- and 2 more");
});

test("a force push, an earlier commit, another branch and a rollback are each called what they are", async () => {
  const { forge } = single;
  const name = single.nameOf("moves");
  const first = push(forge, "moves", "one");
  push(forge, "moves", "two");
  await single.deploy({ branch: "moves" });
  expect(told((await plan(single, "moves", { commit: first })).commits)).toEqual(["back -two"]);
  push(forge, "other", "aside");
  expect(told((await plan(single, "other", { name })).commits)).toEqual(["other-branch +aside -two -one"]);

  forge.run(["update-ref", "refs/heads/moves", first]);
  expect(told((await plan(single, "moves")).commits)).toEqual(["force-push -two"]);
  push(forge, "moves", "amended");
  expect(told((await single.deploy({ branch: "moves" })).commits)).toEqual(["force-push +amended -two"]);
  expect(told((await single.offshoot.plan({ name, revision: 1 })).commits)).toEqual(["rollback +two -amended"]);
});

test("without the cache the digest is the same, a force push is still said, and a rollback needs no repository", async () => {
  const { forge, offshoot } = single;
  const name = single.nameOf("lost");
  const first = push(forge, "lost", "one");
  await single.deploy({ branch: "lost" });
  push(forge, "lost", "two");
  await single.deploy({ branch: "lost" });
  forge.run(["update-ref", "refs/heads/lost", first]);
  push(forge, "lost", "amended");
  const { digest } = await plan(single, "lost");
  rmSync(site.cache, { recursive: true });
  const again = await plan(single, "lost");
  expect([again.digest, ...told(again.commits)]).toEqual([digest, "force-push"]);

  rmSync(site.cache, { recursive: true });
  renameSync(forge.git, `${forge.git}-away`);
  try {
    const back = await offshoot.run({ type: "deploy", request: { name, revision: 1 } }, { wait: "applied" });
    expect([back.commit, ...told(back.commits)]).toEqual([first, "rollback"]);
  } finally {
    renameSync(`${forge.git}-away`, forge.git);
  }
});

test("commits that made no revision are listed with the next one, and not previewed again", async () => {
  await still.deploy({ branch: "main" });
  push(still.forge, "main", "words");
  await still.deploy({ branch: "main" });
  push(still.forge, "main", "objects", files("bye"));
  expect(told((await still.deploy({ branch: "main" })).commits)).toEqual(["forward +objects"]);
  const [newest] = (await still.offshoot.history(still.nameOf("main"))).items;
  expect(told(newest!.commits)).toEqual(["forward +objects +words"]);
});

test("commits are listed by component, and with paths only those that touched them", async () => {
  const { forge } = several;
  for (const each of [forge, web, api]) each.push("span");
  await several.deploy({ branch: "span" });
  push(web, "span", "page");
  push(api, "span", "letter", { "mail/a": "2" });
  push(api, "span", "elsewhere", { b: "2" });
  push(forge, "span", "total", { "cart/a": "2" });
  expect(told((await plan(several, "span")).commits)).toEqual([
    "web forward +page",
    "mail forward +letter",
    "cart forward +total",
  ]);
  push(forge, "span", "readme", { README: "1" });
  expect(told((await several.deploy({ branch: "span" })).commits).at(-1)).toBe("source forward +readme");

  const { commits } = await plan(several, "span", { components: { web: "main" } });
  expect(commits).toMatchObject([{ component: "web", move: "other-branch", branches: { from: "span", to: "main" } }]);
});

test("the search shows which repositories have a branch, and one that cannot be read hides no other", async () => {
  const { offshoot, project, forge } = broken;
  forge.push("find/both");
  for (const branch of ["find/both", "find/web"]) web.push(branch);
  const { items, unread } = await offshoot.branches(project, "find/");
  expect(
    Object.fromEntries(items.map(({ name, repositories }) => [name, repositories!.map((each) => each.name)])),
  ).toEqual({
    "find/both": ["source", "web"],
    "find/web": ["web"],
  });
  expect(unread).toMatchObject([
    { repository: "lost", message: expect.stringContaining("no Git repository") },
    { repository: "slow", message: expect.stringContaining("not answered") },
  ]);

  web.push("just-pushed");
  expect((await offshoot.branches(project, "just-pushed")).items).toHaveLength(1);
  expect((await offshoot.componentBranches(project, "web", "find/")).items).toHaveLength(2);
  await expect(offshoot.componentBranches(project, "wbe")).rejects.toMatchObject({ code: "unknown-component" });
});
