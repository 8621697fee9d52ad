import { it } from "vitest";
import { eventually } from "@/test/support/kubectl";
import { deployment } from "@/test/support/objects";
import { address, answering, shopUser } from "./app";

const [one, two, three] = ["1a", "2b", "3c"].map((digits) => digits.repeat(20)) as [string, string, string];

it.concurrent.for(["straight on the cluster", "through a server"])(
  "wait follows one commit's deploy, %s",
  async (way, context) => {
    const { expect } = context;
    const app = await address(context, answering(200));
    const me = shopUser(context, { url: app.origin, checks: [{ path: "/" }] });
    if (way === "through a server") await me.serve();
    const push = (commit: string) => me.run(0, [...me.deploy, "-f", "app.yaml", "--commit", commit, "--no-wait"]);
    async function waiting(commit: string, says: string) {
      const wait = me.start("wait", me.name, "--commit", commit);
      await eventually(() => expect(wait.output.stderr).toContain(says));
      return wait;
    }

    const launch = await waiting(one.slice(0, 7).toUpperCase(), "no environment");
    await push(one);
    expect(await launch.ended).toMatchObject({ code: 0, stdout: `${app.origin}\n` });
    expect(await me.run(1, ["wait", me.name, "--commit", two, "--timeout", "2s"])).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("not ready within 2s"),
    });

    app.answer = answering(500);
    await push(two);
    const [overtaken, failing] = await Promise.all([waiting(two, "is deploying"), waiting(three, "not yet")]);
    me.manifests(deployment("worker", { image: "missing:1" }));
    await push(three);
    expect(await overtaken.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("was superseded") });
    expect(await failing.ended).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("missing:1") });
    await me.run(2, ["wait", me.name, "--commit", "main"]);
  },
);
