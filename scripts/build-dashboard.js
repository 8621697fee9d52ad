import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { runProgram } from "./build-run.js";
import { dist, root } from "./build-stamps.js";

/** Has Chromium compile a whole script while it downloads, and not each function on the page's thread at its first call. */
const COMPILE_HINT = "//# allFunctionsCalledOnLoad\n";

/**
 * Writes a `.gz` beside each script and style sheet, so that the first visitor of a server does not wait for it.
 * @param {string} folder
 */
function compressAssets(folder) {
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (!/\.(js|css)$/.test(name)) continue;
    const text = (name.endsWith(".js") ? COMPILE_HINT : "") + readFileSync(join(folder, name), "utf8");
    writeFileSync(join(folder, `${name}.gz`), gzipSync(text));
  }
}

/** Builds Next's standalone output into dist/dashboard, which needs no dependency installed. */
export async function buildDashboard() {
  await runProgram(process.execPath, ["node_modules/next/dist/bin/next", "build"], {
    ...process.env,
    NODE_ENV: "production",
    NEXT_TELEMETRY_DISABLED: "1",
  });

  const target = join(dist, "dashboard");
  const partial = `${target}.partial`;
  const previous = `${target}.previous`;
  // `npm pack` drops symbolic links.
  const copy = { recursive: true, dereference: true };
  for (const leftover of [partial, previous]) rmSync(leftover, { recursive: true, force: true });
  cpSync(join(root, ".next", "standalone"), partial, copy);
  cpSync(join(root, ".next", "static"), join(partial, ".next", "static"), copy);
  compressAssets(join(partial, ".next", "static"));
  if (existsSync(join(root, "public"))) cpSync(join(root, "public"), join(partial, "public"), copy);
  // Deleting takes a while, and a server that starts meanwhile must find a whole build.
  if (existsSync(target)) renameSync(target, previous);
  renameSync(partial, target);
  rmSync(previous, { recursive: true, force: true });
}
