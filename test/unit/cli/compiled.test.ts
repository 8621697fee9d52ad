import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "../../..");

// V8 says nothing when it passes over compiled code. Every command would only be slower.
test("V8 accepts the code that the build compiled for this Node", () => {
  const script = readdirSync(join(root, "dist")).find((name) => /^cli-\w+\.js$/.test(name))!;
  const stem = JSON.stringify(join(root, "dist", script.replace(/\.js$/, "")));
  const check = `
    const { compile } = require("./scripts/cli-script.js");
    const cachedData = require("node:fs").readFileSync([${stem}, process.versions.v8, process.arch].join("."));
    console.log(compile(${stem} + ".js", { filename: "any", cachedData }).cachedDataRejected);`;
  const options = { cwd: root, env: { PATH: process.env.PATH }, encoding: "utf8", input: check } as const;
  expect(execFileSync(process.execPath, ["--no-warnings"], options).trim()).toBe("false");
});
