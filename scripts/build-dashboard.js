import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "./build-run.js";
import { dist, root } from "./build-stamps.js";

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
  if (existsSync(join(root, "public"))) cpSync(join(root, "public"), join(partial, "public"), copy);
  // Deleting takes a while, and a server that starts meanwhile must find a whole build.
  if (existsSync(target)) renameSync(target, previous);
  renameSync(partial, target);
  rmSync(previous, { recursive: true, force: true });
}
