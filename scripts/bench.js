import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "./build-stamps.js";
import { build } from "./build-steps.js";

await build();
const esbuild = await import("esbuild");
// Inside node_modules, where it finds the packages that it imports.
const outfile = join(root, "node_modules", ".cache", "offshoot", "bench.mjs");
await esbuild.build({
  entryPoints: [join(root, "bench", "main.ts")],
  outfile,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
});
await esbuild.stop();
await import(pathToFileURL(outfile).href);
