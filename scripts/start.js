import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dist } from "./build-stamps.js";
import { build } from "./build-steps.js";

// One process builds and then serves, so that a signal sent to npm reaches whichever is under way.
await build();

const cli = join(dist, "cli.js");
process.argv = [process.execPath, cli, "demo", ...process.argv.slice(2)];
await import(pathToFileURL(cli).href);
