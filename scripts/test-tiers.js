/**
 * @typedef {{ passed: number, failed: number, skipped: number }} Counts
 * @typedef {object} Tier
 * @property {string} name
 * @property {import("@/lib/programs/catalog").ProgramName[]} programs Put on PATH first.
 * @property {() => Promise<string | undefined>} [prepare] Gives the reason if the tier cannot run here.
 * @property {(report: string, required: boolean) => { args: string[], env?: object }} command Node's arguments.
 * @property {(report: never) => Counts} count Reads the runner's JSON report.
 */

const VITEST = "node_modules/vitest/vitest.mjs";
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

/** @type {Tier["programs"]} */
const cluster = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"];
const mayRunKubelet = process.platform === "linux" && process.getuid?.() === 0;

/** @param {string} report */
const vitestReport = (report) => ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`];

/** @param {Record<"numTotalTests" | "numPassedTests" | "numFailedTests", number>} report */
function countVitest({ numTotalTests: all, numPassedTests: passed, numFailedTests: failed }) {
  return { passed, failed, skipped: all - passed - failed };
}

/** @param {{ stats: Record<"expected" | "unexpected" | "flaky" | "skipped", number> }} report */
function countPlaywright({ stats }) {
  return { passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped };
}

/** @type {Tier[]} */
export const tiers = [
  {
    name: "unit",
    programs: ["kubectl"],
    command: (report) => ({ args: [VITEST, "run", "--project=unit", ...vitestReport(report)] }),
    count: countVitest,
  },
  {
    name: "cluster",
    programs: cluster,
    command: (report) => ({ args: [VITEST, "run", "--project=cluster", ...vitestReport(report)] }),
    count: countVitest,
  },
  {
    name: "browser",
    programs: cluster,
    command: (report) => ({
      args: [PLAYWRIGHT, "test", "--reporter=list,json"],
      env: { PLAYWRIGHT_JSON_OUTPUT_FILE: report },
    }),
    count: countPlaywright,
  },
  {
    name: "real-node",
    // It says by itself why it cannot run.
    programs: mayRunKubelet ? [...cluster, "kubelet"] : [],
    command: (report, required) => ({
      args: ["test/real-node/run.mjs", ...(required ? ["--required"] : []), ...vitestReport(report)],
    }),
    count: countVitest,
  },
];
