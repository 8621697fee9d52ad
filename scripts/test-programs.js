import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "./build-run.js";
import { root } from "./build-stamps.js";

/**
 * Node 20 cannot import TypeScript, so a module is bundled first.
 * @param {string} path
 */
export async function load(path) {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [join(root, path)],
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0]?.text ?? "").toString("base64")}`);
}

/**
 * Finds or fetches programs, and links them into one folder for PATH.
 * @param {import("@/lib/programs/catalog").ProgramName[]} names
 * @param {string} folder
 */
export async function linkPrograms(names, folder) {
  /** @type {typeof import("@/lib/programs/locate")} */
  const { locate } = await load("lib/programs/locate.ts");
  const found = await locate(names, { report: console.error });
  mkdirSync(folder, { recursive: true });
  for (const [name, file] of Object.entries(found)) {
    const link = join(folder, name);
    if (file === link) continue;
    rmSync(link, { force: true });
    symlinkSync(file, link);
  }
}

/**
 * Installs packages that only the tests need. False if this machine has no program that reads conda-forge.
 * @param {string[]} packages
 * @param {string} prefix
 */
export async function fetchFromConda(packages, prefix) {
  const [manager] = (await load("lib/programs/conda.ts")).condaManagers(process.env);
  if (!manager) return false;
  const from = ["--override-channels", "--channel", "conda-forge"];
  await runProgram(manager, ["create", "--yes", "--quiet", "--prefix", prefix, ...from, ...packages]);
  return true;
}
