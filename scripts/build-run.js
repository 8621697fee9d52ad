import { spawn } from "node:child_process";
import { once } from "node:events";
import { root } from "./build-stamps.js";

/**
 * Runs one program of the build. Its output goes to standard error, which leaves standard output to Offshoot.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
export async function runProgram(program, args, env = process.env) {
  const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", 2, 2] });
  const stop = () => child.kill();
  process.on("SIGTERM", stop);
  const [code, signal] = await once(child, "exit").finally(() => process.off("SIGTERM", stop));
  if (code !== 0) throw new Error(`\`${args.join(" ")}\` ended with ${signal ?? `exit code ${code}`}.`);
}
