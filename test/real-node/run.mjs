// The tests that need pods to really run.
//   node test/real-node/run.mjs [--required] [VITEST ARGUMENT...]   skips where it cannot run, unless --required
//   node test/real-node/run.mjs --record [CASE...]                  records the fixtures of test/unit/rollout
import { join } from "node:path";
import { buildSync } from "esbuild";
import { giveUp, obstacle, root, runWithNode, vitestIn } from "./launch.mjs";

const here = import.meta.dirname;

function recorder() {
  const outfile = join(root, "node_modules/.cache/offshoot/record.mjs");
  const define = { "import.meta.dirname": JSON.stringify(here) };
  const entryPoints = [join(here, "record.ts")];
  buildSync({ entryPoints, outfile, define, bundle: true, packages: "external", platform: "node", format: "esm" });
  return [outfile];
}

const flags = process.argv.slice(2);
const rest = flags.filter((flag) => flag !== "--required" && flag !== "--record");
const why = obstacle();
if (why) giveUp("real-node", why, flags.includes("--required") || flags.includes("--record"));

runWithNode([...(flags.includes("--record") ? recorder() : vitestIn(here)), ...rest]);
