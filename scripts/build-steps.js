import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "./build-run.js";
import { dist, root, unlessUpToDate } from "./build-stamps.js";

// This file runs before anything is installed, so the steps that need a package load it late.

const settings = ["package.json", "package-lock.json", "tsconfig.json"];

/** @typedef {Record<string, { version?: string, optional?: boolean }>} Packages */

/** Compares npm's own account of node_modules with the lock file, so an install made by hand counts too. */
function isInstalled() {
  /** @type {(file: string) => Packages} */
  const read = (file) => JSON.parse(readFileSync(join(root, file), "utf8")).packages;
  if (!existsSync(join(root, "node_modules", ".package-lock.json"))) return false;
  const installed = read("node_modules/.package-lock.json");
  return Object.entries(read("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

async function install() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`Offshoot needs Node 20.19 or newer, and this is ${process.version}. See https://nodejs.org.`);
  }
  if (isInstalled()) return;
  console.error("Installing dependencies...");
  // The build's tools are devDependencies, which NODE_ENV=production would leave out.
  const args = ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--global=false"];
  // A package of knip's asks for Node 22 and runs on 20, and its warning would be the first thing that a newcomer reads.
  args.push("--loglevel=error");
  const npm = process.env.npm_execpath;
  await (npm?.endsWith("npm-cli.js") ? runProgram(process.execPath, [npm, ...args]) : runProgram("npm", args));
}

async function cli() {
  await unlessUpToDate({
    name: "cli",
    doing: "Building the command line",
    inputs: [
      "lib",
      ...["build-cli", "build-compile", "cli-entry", "cli-script"].map((name) => `scripts/${name}.js`),
      ...settings,
    ],
    output: "dist/cli.js",
    async run() {
      await (await import("./build-cli.js")).buildCli();
      writeFileSync(
        join(dist, "offshoot.schema.json"),
        execFileSync(process.execPath, [join(dist, "cli.js"), "schema"]),
      );
    },
  });
  for (const [name, folder] of Object.entries({ examples: "examples", chart: "deploy/chart" })) {
    await unlessUpToDate({
      name,
      doing: `Copying the ${name}`,
      inputs: [folder],
      output: `dist/${name}`,
      run() {
        rmSync(join(dist, name), { recursive: true, force: true });
        cpSync(join(root, folder), join(dist, name), { recursive: true });
      },
    });
  }
}

function dashboard() {
  const sources = [
    "app",
    "components",
    "public",
    "proxy.ts",
    "instrumentation-client.ts",
    "lib/model",
    "lib/client",
    "lib/server/runtime.ts",
  ];
  const configs = ["next.config.js", "postcss.config.js", "postcss.config.mjs", "scripts/build-dashboard.js"];
  return unlessUpToDate({
    name: "dashboard",
    doing: "Building the dashboard",
    inputs: [...sources, ...configs, ...settings],
    output: "dist/dashboard/server.js",
    run: async () => (await import("./build-dashboard.js")).buildDashboard(),
  });
}

const parts = new Map([
  ["cli", cli],
  ["dashboard", dashboard],
]);

/**
 * Installs and builds what is missing or out of date, or ends the process with the reason.
 * @param {string[]} names `cli`, `dashboard`, or none for both
 */
export async function build(names = []) {
  try {
    const unknown = names.find((name) => !parts.has(name));
    if (unknown) throw new Error(`There is no part "${unknown}". Name cli, dashboard, or neither for both.`);
    await install();
    for (const [name, step] of parts) if (names.length === 0 || names.includes(name)) await step();
  } catch (error) {
    console.error(`The build failed: ${error instanceof Error ? error.message : error}`);
    process.exit(1);
  }
}
