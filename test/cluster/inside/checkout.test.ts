import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "vitest";
import { deployment, documents, user } from "@/test/cluster/cli/harness";
import { eventually } from "@/test/support/kubectl";

const commit = (message: string) =>
  `git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m ${message}`;

it("in a checkout, NAME is the current branch's environment, and completion knows the names", async (context) => {
  const { expect } = context;
  const me = user(context);
  const file = me.write("app.yaml", documents(deployment("web")));
  expect((await me.json(2, ["status"])).error).toMatchObject({
    code: "usage",
    fix: expect.stringContaining("offshoot status NAME"),
  });
  const { stdout: id } = await me.shell(`git init -q -b fix/login . && ${commit("First")} && git rev-parse HEAD`);
  expect((await me.json(2, ["status"])).error.code).toBe("no-branch-environment");
  const source = ["-f", file, "--branch", "fix/login", "--commit", id.trim(), "--url", "http://shop.localhost/a?b&c"];
  await me.run(0, ["deploy", me.name, ...source]);

  const ofBranch = async (...args: string[]) => {
    const answer = await me.json(0, args);
    return answer.environment ?? answer.name;
  };
  for (const args of [["status"], ["env", "web", "A=b"], ["restart", "web"], ["plan"], ["teardown", "--dry-run"]])
    expect(await ofBranch(...args), args.join(" ")).toBe(me.name);
  await me.run(0, ["logs", "--tail", "1", "deploy/web"]);
  // The pods are simulated, which only a command that has found its environment and its workload can say.
  for (const args of [
    ["exec", "web", "-i", "--", "ls", "-l"],
    ["port-forward", "web", "8080"],
  ])
    expect((await me.start(...args).ended).stderr, args.join(" ")).toContain("is simulated");
  expect(await me.json(0, ["clone", `${me.name}-copy`, "--dry-run"])).toMatchObject({ cloneOf: me.name });
  me.env.BROWSER = me.write("browser", '#!/bin/sh\nprintf %s "$1" >opened\n');
  chmodSync(me.env.BROWSER, 0o755);
  await me.run(0, ["open"]);
  await eventually(() => expect(readFileSync(join(me.folder, "opened"), "utf8")).toBe("http://shop.localhost/a?b&c"));

  me.write("complete.sh", `COMP_WORDS=(offshoot "$@"); COMP_CWORD=$#; _offshoot; echo "\${COMPREPLY[*]}"`);
  const cli = `offshoot() { '${process.execPath}' '${join(process.cwd(), "dist/cli.js")}' "$@"; }`;
  me.write("line.sh", `${cli}\neval "$(offshoot completion bash)"\n. ./complete.sh`);
  const completed = async (...words: string[]) =>
    (await me.shell(`bash line.sh ${words.map((word) => `'${word}'`).join(" ")}`)).stdout.trim();
  expect(await Promise.all([completed("tear"), completed("logs", "--fol")])).toEqual(["teardown", "--follow"]);
  // Completion offers nothing when the cluster takes a few seconds to answer, as it may on a busy machine.
  await eventually(async () => expect(await completed("status", "-o", "json", "")).toBe(me.name));
  await eventually(async () => expect(await completed("env", me.name, "dep")).toBe("deployment/web"));

  me.env.GITLAB_CI = "true";
  expect((await me.json(2, ["teardown", "--yes"])).error.fix).toContain("A pipeline has to name it");
  me.env.GITLAB_CI = undefined;
  await me.run(0, ["deploy", `${me.name}-2`, ...source, "--no-wait"]);
  expect((await me.json(2, ["status"])).error).toMatchObject({
    code: "several-environments",
    message: expect.stringContaining(`${me.name}-2`),
  });
  await me.run(0, ["teardown", `${me.name}-2`, "--yes", "--no-wait"]);

  await me.shell(`rm -rf .git && git init -q -b fix/login . && ${commit("Unrelated")}`);
  expect((await me.json(2, ["teardown", "--yes"])).error.message).toContain("another repository's fix/login");
});
