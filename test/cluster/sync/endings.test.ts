import { describe, test } from "vitest";
import { eventually, kubectl } from "@/test/support/kubectl";
import { Site } from "./fixture";

const site = new Site();

describe.concurrent.each(["gitlab", "github"] as const)("on %s", (type) => {
  const withToken = site.shop(type, { deployOn: "push", poll: "1d" });
  const withoutToken = site.shop(type, { tokenEnv: undefined, poll: "1d" });
  const onTimer = site.shop(type, { deployOn: "push", poll: "1s" }, { namespace: undefined });
  const unbuilt = site.shop(type, { launch: "merge-requests", deployOn: "pipeline", poll: "1d" });

  test.for([
    ["with a token", withToken, "a protected branch"],
    ["without one", withoutToken, "named like a long-lived branch"],
  ] as const)(
    "a long-lived branch's environment outlives its request, %s",
    async ([, shop, protection], { expect }) => {
      const { forge } = shop;
      forge.protectedBranches.push("release/1");
      for (const branch of ["release/1", "integration", "topic"]) forge.push(branch);
      await shop.deliver(forge.open("topic", { target: "integration" }));
      const reasons = { main: "the default branch", "release/1": protection, integration: "the target of" };
      for (const [branch, reason] of Object.entries(reasons)) {
        await shop.deploy({ branch });
        const opened = forge.open(branch, { target: "elsewhere" });
        await shop.deliver(opened);
        const item = await shop.deliver(
          forge.change(opened.request, { state: branch === "main" ? "closed" : "merged" }),
        );
        expect(item).toMatchObject({ outcome: "ignored", detail: expect.stringContaining(`its branch is ${reason}`) });
      }
      expect(await shop.deliver(forge.push("integration"))).toMatchObject({ outcome: "deployed" });
      expect(await shop.deliver(forge.deleteBranch("integration"))).toMatchObject({ outcome: "torn-down" });
    },
  );

  test("the timer spares a long-lived branch too, and says in the comment that a kept object stops it", async ({
    expect,
  }) => {
    const { forge } = onTimer;
    forge.protectedBranches.push("shared");
    const requests = ["shared", "topic"].map((branch) => forge.open(forge.push(branch).branch).request);
    const [shared, topic] = ["shared", "topic"].map((branch) => onTimer.nameOf(branch)) as [string, string];
    for (const { branch, number } of requests) {
      await onTimer.deploy({ branch });
      await onTimer.becomes(onTimer.nameOf(branch), { request: { number } });
    }
    await kubectl(["create", "configmap", "dump", "-n", topic]);
    await kubectl(["annotate", "configmap", "dump", "-n", topic, "offshoot.dev/keep=true"]);
    for (const request of requests) forge.change(request, { state: "merged" });

    await eventually(() => expect(forge.comments.map(({ body }) => body).join()).toContain("ConfigMap/dump"));
    await onTimer.becomes(topic, { status: "ready", warnings: [{ code: "kept-object" }] });
    await kubectl(["annotate", "configmap", "dump", "-n", topic, "offshoot.dev/keep-"]);
    await onTimer.becomes(topic, { status: expect.stringMatching(/^delet/) });
    await onTimer.becomes(shared, { status: "ready", request: { state: "merged" } });
    expect((await onTimer.offshoot.queue({})).items.map(({ name }) => name)).not.toContain(shared);
    await onTimer.offshoot.run({ type: "teardown", name: shared }, { wait: "applied" });
  });

  test("a repository with no pipeline says so on the environment, in the comment and in the checks", async ({
    expect,
  }) => {
    const { forge, offshoot, project } = unbuilt;
    const check = async () => (await offshoot.checks()).items.find(({ title }) => title === `Pipelines of ${project}`);
    await unbuilt.deliver(forge.open(forge.push("topic").branch));
    await unbuilt.commentSays("have none at all");
    await unbuilt.deploy({ branch: "topic" });
    const pushed = forge.push("topic");
    await unbuilt.deliver(pushed);
    await unbuilt.becomes(unbuilt.nameOf("topic"), { warnings: [{ code: "no-pipeline" }] });
    expect(await check()).toMatchObject({ outcome: "warning", problems: [{ code: "no-pipeline" }] });

    await unbuilt.deliver(forge.setPipeline(pushed, "running"));
    await unbuilt.becomes(unbuilt.nameOf("topic"), { warnings: [], pending: { pipeline: { state: "building" } } });
    expect(await check()).toMatchObject({ outcome: "passed" });
  });
});
