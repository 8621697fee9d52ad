import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dist, root } from "./build-stamps.js";
import { build } from "./build-steps.js";

// The dashboard with hot reload: `npm run dev` on the demo, `npm run dev -- serve --config FILE` on KUBECONFIG.
await build(["cli"]);

const cli = join(dist, "cli.js");
const args = process.argv.slice(2);
process.env.OFFSHOOT_DEV_SOURCE = root;
process.argv = [process.execPath, cli, ...(args[0] === "serve" || args[0] === "demo" ? args : ["demo", ...args])];
await import(pathToFileURL(cli).href);
