import { relative } from "node:path";
import { runProgram } from "./build-run.js";
import { root } from "./build-stamps.js";
import { findNode24 } from "./test-node-24.js";
import { load } from "./test-programs.js";

/**
 * @typedef {{ passed: number, failed: number, skipped: number, failures?: Failure[] }} Counts
 * @typedef {{ title: string, message: string }} Failure
 * @typedef {object} Tier
 * @property {string} name
 * @property {boolean} [quick] `npm test` runs it when no tier is named.
 * @property {import("@/lib/programs/catalog").ProgramName[]} programs Put on PATH first.
 * @property {string} [beside] A tier that leaves the machine partly idle. This one runs meanwhile, and prints after it.
 * @property {() => Promise<string | undefined>} [prepare] Gives the reason if the tier cannot run here.
 * @property {(report: string, required: boolean) => { args: string[], env?: object }} command Node's arguments.
 * @property {(report: ReturnType<typeof JSON.parse>) => Counts} count Reads the runner's JSON report.
 */

const VITEST = "node_modules/vitest/vitest.mjs";
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

/** @type {Tier["programs"]} */
const cluster = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"];
const mayRunKubelet = process.platform === "linux" && process.getuid?.() === 0;

/** @param {string} report */
const vitestReport = (report) => ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`];

/** @param {import("vitest/reporters").JsonTestResults} report */
function countVitest({ numTotalTests: all, numPassedTests: passed, numFailedTests: failed, testResults }) {
  const failures = testResults.flatMap(({ name, message, assertionResults }) => [
    ...(message ? [{ title: relative(root, name), message }] : []),
    ...assertionResults
      .filter(({ status }) => status === "failed")
      .map(({ fullName, failureMessages }) => ({
        title: `${relative(root, name)}: ${fullName}`,
        message: failureMessages?.join("\n") ?? "",
      })),
  ]);
  return { passed, failed, skipped: all - passed - failed, failures };
}

/** @type {(name: string) => Pick<Tier, "command" | "count">} */
const vitestProject = (name) => ({
  command: (report) => ({ args: [VITEST, "run", `--project=${name}`, ...vitestReport(report)] }),
  count: countVitest,
});

/** @type {(suite: import("@playwright/test/reporter").JSONReportSuite) => Failure[]} */
const failuresOfSuite = ({ specs, suites = [] }) => [
  ...specs
    .filter(({ ok }) => !ok)
    .map(({ file, title, tests }) => ({
      title: `${file}: ${title}`,
      message: tests.flatMap(({ results }) => results.flatMap(({ errors }) => errors))[0]?.message ?? "",
    })),
  ...suites.flatMap(failuresOfSuite),
];

/** @param {import("@playwright/test/reporter").JSONReport} report */
function countPlaywright({ stats, suites }) {
  const failures = suites.flatMap(failuresOfSuite);
  return { passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped, failures };
}

/** Takes the machine's own Chromium, and has Playwright fetch one if there is none. */
async function findChromium() {
  const { chromiumPath } = await load("test/browser/chromium.ts");
  if (chromiumPath()) return undefined;
  console.error("There is no Chromium on PATH, so Playwright's own is used");
  return runProgram(process.execPath, [PLAYWRIGHT, "install", "--only-shell", "chromium"]).then(
    () => undefined,
    () => "Chromium is not installed and could not be fetched. Install it, or name it in OFFSHOOT_CHROMIUM.",
  );
}

/** @type {(filter: string) => Omit<Tier, "name">} */
const playwright = (filter) => ({
  programs: [...cluster, "helm", "kustomize"],
  prepare: findChromium,
  command: (report) => ({
    args: [PLAYWRIGHT, "test", filter, "--reporter=list,json"],
    env: { PLAYWRIGHT_JSON_OUTPUT_FILE: report },
  }),
  count: countPlaywright,
});

/**
 * A tier whose own launcher starts a kubelet, or says why it cannot.
 * @type {(name: string, programs: Tier["programs"]) => Tier}
 */
const onRealNode = (name, programs) => ({
  name,
  programs: mayRunKubelet ? [...cluster, "kubelet", ...programs] : [],
  command: (report, required) => ({
    args: [`test/${name}/run.mjs`, ...(required ? ["--required"] : []), ...vitestReport(report)],
  }),
  count: countVitest,
});

/** @type {Tier[]} */
export const tiers = [
  {
    name: "unit",
    quick: true,
    programs: ["kubectl", "helm", "kustomize"],
    ...vitestProject("unit"),
  },
  {
    name: "cluster",
    quick: true,
    programs: [...cluster, "helm", "kustomize"],
    ...vitestProject("cluster"),
  },
  { name: "cluster-slow", programs: [...cluster, "helm", "kustomize"], ...vitestProject("cluster-slow") },
  { name: "smoke", quick: true, beside: "cluster-slow", ...playwright("--grep=@smoke") },
  { name: "browser", ...playwright("--grep-invert=@smoke") },
  {
    name: "package",
    beside: "browser",
    programs: cluster,
    prepare: findNode24,
    ...vitestProject("package"),
  },
  {
    name: "own-cluster",
    beside: "browser",
    programs: [...cluster, "helm", "kustomize"],
    ...vitestProject("own-cluster"),
  },
  { beside: "browser", ...onRealNode("real-node", []) },
  {
    beside: "browser",
    ...onRealNode("lab", ["kube-proxy", "helm"]),
    prepare: mayRunKubelet ? findChromium : undefined,
  },
];
