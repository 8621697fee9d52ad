import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, stop } from "esbuild";
import { dist, root } from "./build-stamps.js";

const YAML_WORKER = "yaml-worker.js";

/** What packages import for features that Offshoot does not use. Loading it would cost every command time. */
const unused = [
  { importer: "client-node/dist/config.js", path: "node-fetch", names: "Headers" },
  { importer: "client-node/dist/config.js", path: "./gen/index.js", names: "createConfiguration, ServerConfiguration" },
  { importer: ".js", path: "../locales/index.js", names: "translations" },
];

/** @type {import("esbuild").Plugin} */
const leaveOutUnused = {
  name: "unused",
  setup(bundler) {
    bundler.onResolve({ filter: /^node-fetch$|\/(gen|locales)\/index\.js$/ }, ({ importer, path }) => {
      const found = unused.find((each) => each.path === path && importer.replaceAll("\\", "/").endsWith(each.importer));
      return found && { path, namespace: "unused", pluginData: found.names };
    });
    bundler.onLoad({ filter: /./, namespace: "unused" }, ({ pluginData }) => ({
      contents: `export let ${pluginData}`,
    }));
  },
};

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} options
 */
async function bundle(entry, options) {
  const { outputFiles } = await build({
    ...options,
    define: { ...options.define, "import.meta.dirname": "__dirname" },
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    // Node 20 can keep the compiled code of a script, but not that of a module.
    format: "cjs",
    platform: "node",
    target: "node20.19",
    logLevel: "warning",
    write: false,
  });
  const script = outputFiles.map(({ text }) => text).join("");
  // esbuild escapes all but regular expressions, and one wide character has V8 keep two bytes for each of the rest.
  return script.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {string} name
 * @param {string | Buffer} content
 */
function replace(name, content, mode = 0o644) {
  const partial = join(dist, `${name}.${process.pid}`);
  writeFileSync(partial, content, { mode });
  renameSync(partial, join(dist, name));
}

/** Bundles the command line into one script in dist/, with V8's code for it and the entry that loads both. */
export async function buildCli() {
  const script = await bundle("lib/cli/main.ts", {
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url", YAML_WORKER_FILE: JSON.stringify(YAML_WORKER) },
    banner: { js: '"use strict";const __url=require("node:url").pathToFileURL(`${__dirname}/cli.js`).href;' },
    plugins: [leaveOutUnused],
    // It is large, and only a process behind a proxy loads it.
    alias: { undici: "./undici.js" },
    // Only a process that runs from source loads esbuild.
    external: ["./undici.js", "esbuild"],
  });
  const undici = await bundle("node_modules/undici/index.js", { minifyWhitespace: true, lineLimit: 160 });
  const yamlWorker = await bundle("lib/manifests/yaml/worker.ts", { minifyWhitespace: true, lineLimit: 160 });
  // V8 takes compiled code for any script of the same length, so the name has to tell them apart.
  const name = `cli-${createHash("sha256").update(script).digest("hex").slice(0, 12)}`;
  const entry = await bundle("scripts/cli-entry.js", { define: { SCRIPT_NAME: JSON.stringify(name) } });
  // Under `npm run dev` this process goes on to be the server.
  await stop();

  mkdirSync(dist, { recursive: true });
  replace("package.json", '{ "type": "commonjs" }\n');
  replace("undici.js", undici);
  replace(YAML_WORKER, yamlWorker);
  replace(`${name}.js`, script);
  // The code fits only a process with the same V8 flags, so it is made by one that has none.
  const compiler = [join(root, "scripts", "build-compile.js"), join(dist, `${name}.js`)];
  const code = execFileSync(process.execPath, compiler, {
    env: { ...process.env, NODE_OPTIONS: "" },
    maxBuffer: 2 ** 28,
  });
  replace(`${name}.${process.versions.v8}.${process.arch}`, code);
  // The entry is replaced last, so that it never names a script that is not there yet.
  replace("cli.js", entry, 0o755);
  for (const old of readdirSync(dist).filter((file) => file.startsWith("cli-") && !file.startsWith(name)))
    rmSync(join(dist, old), { force: true });
}
