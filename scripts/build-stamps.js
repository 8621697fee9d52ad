import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
export const dist = join(root, "dist");
const stamps = join(root, "node_modules", ".cache", "offshoot");

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/**
 * By content, because a checkout or a copy changes every file's time.
 * @param {string[]} inputs
 */
function fingerprint(inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap((input) => filesIn(join(root, input)))) {
    hash
      .update(`${relative(root, file)}\0`)
      .update(readFileSync(file))
      .update("\0");
  }
  return hash.digest("hex");
}

/**
 * Runs a step, unless its output is there and was made from the same inputs. Paths start from the project's root.
 * @param {{ name: string, doing: string, inputs: string[], output: string, run: () => void | Promise<void> }} step
 */
export async function unlessUpToDate({ name, doing, inputs, output, run }) {
  const stamp = join(stamps, name);
  const wanted = fingerprint(inputs);
  if (existsSync(join(root, output)) && existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  console.error(`${doing}...`);
  const start = performance.now();
  rmSync(stamp, { force: true });
  await run();
  mkdirSync(stamps, { recursive: true });
  writeFileSync(stamp, wanted);
  console.error(`${doing}: done in ${((performance.now() - start) / 1000).toFixed(1)} s`);
}
