// The tests that need a forge, a registry or an ingress controller.
//   node test/lab/run.mjs [--required] [VITEST ARGUMENT...]   skips where it cannot run, unless --required
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fetchFromConda } from "../../scripts/test-programs.js";
import { giveUp, obstacle, root, runWithNode, vitestIn } from "../real-node/launch.mjs";

const here = import.meta.dirname;
const programs = ["gitea", "traefik", "coredns", "crane"];
const named = process.env.OFFSHOOT_TEST_LAB_PROGRAMS;
const prefix = join(root, "node_modules/.cache/offshoot/lab");
const folder = named || join(prefix, "bin");

/** Fetches the programs unless they are there, and gives the reason if that fails. */
async function missingPrograms() {
  const missing = programs.filter((name) => !existsSync(join(folder, name))).join(", ");
  if (!missing) return undefined;
  if (named) return `the folder in OFFSHOOT_TEST_LAB_PROGRAMS lacks ${missing}`;
  console.error(`Fetching ${programs.join(", ")} from conda-forge (only once)`);
  rmSync(prefix, { recursive: true, force: true });
  if (await fetchFromConda(programs, prefix)) return undefined;
  return `they need micromamba, mamba or conda, or a folder with ${missing} in OFFSHOOT_TEST_LAB_PROGRAMS`;
}

const flags = process.argv.slice(2);
const why =
  obstacle(["kube-proxy", "docker-registry", "curl", "perl", "setpriv", "sysctl"]) ?? (await missingPrograms());
if (why) giveUp("lab", why, flags.includes("--required"));

const rest = flags.filter((flag) => flag !== "--required");
runWithNode([...vitestIn(here), ...rest], [join(here, "cluster/with-lab.sh"), folder]);
