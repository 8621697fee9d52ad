import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { root } from "./build-stamps.js";
import { build } from "./build-steps.js";
import { linkPrograms } from "./test-programs.js";
import { tiers } from "./test-tiers.js";

// `npm test -- [all | TIER...] [--required]`. Without a name, the quick tiers run. With --required, a tier that cannot run
// here fails instead of being skipped.

const args = process.argv.slice(2);
const required = args.includes("--required");
const names = args.filter((arg) => arg !== "--required");
const unknown = names.find((name) => name !== "all" && !tiers.some((tier) => tier.name === name));
if (unknown) {
  console.error(`There is no tier "${unknown}". Name ${tiers.map(({ name }) => name).join(", ")} or all.`);
  process.exit(2);
}
const chosen = tiers.filter(({ name, quick }) =>
  names.length === 0 ? quick : names.includes("all") || names.includes(name),
);

await build();
const scratch = mkdtempSync(join(tmpdir(), "offshoot-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.env.PATH = join(scratch, "bin") + delimiter + process.env.PATH;

/** @type {Set<import("node:child_process").ChildProcess>} */
const running = new Set();
function interrupt() {
  // Test runners clean up on SIGINT.
  for (const runner of running) runner.kill("SIGINT");
  process.exitCode = 130;
  if (running.size === 0) process.exit();
}
process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
const parent = process.ppid;
setInterval(() => process.ppid !== parent && !process.exitCode && interrupt(), 500).unref();

/**
 * @param {import("./test-tiers.js").Tier} tier
 * @param {"inherit" | number} output
 * @returns {Promise<import("./test-tiers.js").Counts>}
 */
async function runTier(tier, output) {
  const obstacle = await linkPrograms(tier.programs, join(scratch, "bin")).then(tier.prepare, (error) => error);
  if (obstacle instanceof Error) {
    console.error(obstacle.message, "fix" in obstacle ? obstacle.fix : "");
    return { passed: 0, failed: 1, skipped: 0 };
  }
  if (obstacle) {
    console.error(`The ${tier.name} tests ${required ? "cannot run" : "are skipped"}: ${obstacle}`);
    return { passed: 0, failed: Number(required), skipped: Number(!required) };
  }

  const report = join(scratch, `${tier.name}.json`);
  const { args, env } = tier.command(report, required);
  const runner = spawn(process.execPath, args, {
    cwd: root,
    stdio: ["ignore", output, output],
    env: { ...process.env, ...env },
  });
  running.add(runner);
  const [code] = await once(runner, "exit");
  running.delete(runner);
  if (process.exitCode && running.size === 0) process.exit();

  const ran = existsSync(report);
  const counts = ran ? tier.count(JSON.parse(readFileSync(report, "utf8"))) : { passed: 0, failed: 0, skipped: 1 };
  // A runner can fail outside any test, as when a file does not load.
  const broke = code !== 0 || (required && counts.passed === 0);
  return broke ? { ...counts, failed: Math.max(counts.failed, 1), skipped: ran ? counts.skipped : 0 } : counts;
}

/** @param {import("./test-tiers.js").Counts} counts */
const describe = ({ passed, failed, skipped }) => `${passed} passed, ${failed} failed, ${skipped} skipped`;

const total = { passed: 0, failed: 0, skipped: 0 };
/** @type {string[]} */
const lines = [];
/** @type {import("./test-tiers.js").Failure[]} */
const failures = [];

/**
 * @param {import("./test-tiers.js").Tier[]} lane
 * @param {"inherit" | number} output
 */
async function runInTurn(lane, output) {
  for (const tier of lane) {
    if (process.exitCode) return;
    const heading = `\n== The ${tier.name} tests ==`;
    if (output === "inherit") console.log(heading);
    else writeSync(output, `${heading}\n`);
    const start = performance.now();
    const counts = await runTier(tier, output);
    total.passed += counts.passed;
    total.failed += counts.failed;
    total.skipped += counts.skipped;
    failures.push(...(counts.failures ?? []));
    lines.push(`  ${tier.name.padEnd(12)} ${describe(counts)} in ${Math.round((performance.now() - start) / 1000)} s`);
  }
}

for (const tier of chosen) {
  if (chosen.some(({ name }) => name === tier.beside)) continue;
  const log = join(scratch, `${tier.name}.log`);
  const beside = chosen.filter((other) => other.beside === tier.name);
  await Promise.all([runInTurn([tier], "inherit"), runInTurn(beside, openSync(log, "a"))]);
  process.stdout.write(readFileSync(log));
}
// Failures are repeated at the end, which is the part of a long log that people and CI systems show.
for (const { title, message } of failures) console.log(`\nFailed: ${title}\n${message.slice(0, 2500)}`);
console.log(`\n${lines.join("\n")}\n\n${describe(total)}`);
process.exitCode = total.failed > 0 ? 1 : 0;
