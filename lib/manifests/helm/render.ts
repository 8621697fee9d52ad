import { createHash } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { DrawLog } from "@/lib/manifests/generated/draws";
import { inWorkspace, type RenderTimeout, type Workspace } from "@/lib/manifests/workspace";
import type { ManifestFile } from "@/lib/model/request";
import { withApiProxy, type Lookups, type ProxyBackend } from "./api-proxy";
import { capabilityFlags, type ChartCapabilities } from "./capabilities";
import { withSubcharts, type Chart } from "./chart";
import { SUPPORT_FILE, supportTemplates } from "./generators";
import { failure, readOutput } from "./output";
import { rewriteTemplate } from "./rewrite";

/** A chart with its dependencies and values, which can be rendered any number of times. */
export interface LoadedChart {
  chart: Chart;
  releaseName: string;
  namespace: string;
  /** JSON documents. Later ones win. */
  values: string[];
  flags: string[];
  /** Absent if it cannot ask the cluster anything. */
  capabilities: ChartCapabilities | undefined;
}

/** What one render is given beside the chart. */
export interface HelmRun {
  isUpgrade: boolean;
  /** `.Release.Revision`. */
  revision: number;
  lookups: Lookups;
  log: DrawLog;
}

const LONGEST_RELEASE_NAME = 53;

/** A name that is too long for Helm ends in a hash of itself. */
export function releaseNameFor(name: string): string {
  if (name.length <= LONGEST_RELEASE_NAME) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return `${name.slice(0, LONGEST_RELEASE_NAME - hash.length - 1).replace(/[-.]+$/, "")}-${hash}`;
}

/** Covers all that a chart and its values consist of, and not where its files are. */
export function inputsOf({ chart, releaseName, values, flags }: LoadedChart): string {
  const hash = createHash("sha256").update(JSON.stringify([releaseName, values, flags]));
  for (const { files } of withSubcharts(chart))
    for (const [path, content] of files) hash.update(`\0${path}\0${content.length}\0`).update(content);
  return hash.digest("hex");
}

async function write(
  workspace: Workspace,
  chart: Chart,
  folder: string,
  rewrite: typeof rewriteTemplate,
): Promise<void> {
  // Latin-1 gives back the very bytes that it was read from.
  const rewritten = (path: string, content: Buffer): Buffer =>
    path.startsWith("templates/") ? Buffer.from(rewrite(path, content.toString("latin1")), "latin1") : content;
  await Promise.all(
    [...chart.files].map(([path, content]) => workspace.write(join(folder, path), rewritten(path, content))),
  );
  for (const [index, subchart] of chart.subcharts.entries())
    await write(workspace, subchart, join(folder, "charts", String(index)), rewrite);
}

function backendFor(capabilities: ChartCapabilities, { lookups, log }: HelmRun): ProxyBackend {
  return {
    capabilities,
    lookups,
    callback(kind, message) {
      if (kind === "Template") return { value: rewriteTemplate("tpl", String(message)) };
      if (kind === "Draw") return log.ask([message].flat());
      log.tell([message].flat());
      return {};
    },
  };
}

/** Runs `work` with the flags that lead Helm to the API proxy, if the chart has any use for it. */
function withCluster<T>(
  { capabilities }: LoadedChart,
  run: HelmRun,
  workspace: Workspace,
  work: (flags: string[]) => Promise<T>,
): Promise<T> {
  if (!capabilities) return work([]);
  return withApiProxy(backendFor(capabilities, run), async (kubeconfig) =>
    work([
      `--kubeconfig=${await workspace.write("kubeconfig", kubeconfig)}`,
      "--dry-run=server",
      "--disable-openapi-validation",
      "--burst-limit=10000",
      ...capabilityFlags(capabilities.given),
    ]),
  );
}

/** Throws `Unrenderable`. */
export function renderChart(loaded: LoadedChart, run: HelmRun, timeout: RenderTimeout): Promise<ManifestFile[]> {
  const { chart, releaseName, namespace, values, flags } = loaded;
  return inWorkspace("helm", join(chart.shown, "Chart.yaml"), timeout, (workspace) =>
    withCluster(loaded, run, workspace, async (clusterFlags) => {
      await workspace.write(join("chart", SUPPORT_FILE), supportTemplates(run.revision));
      const valueFiles = await Promise.all(values.map((text, index) => workspace.write(`values/${index}.json`, text)));
      const args = [
        "template",
        `--namespace=${namespace}`,
        // Helm 4 checks what it prints against the cluster, and not what it writes to a folder. The plan does that.
        "--output-dir=output",
        `--is-upgrade=${run.isUpgrade}`,
        ...valueFiles.map((file) => `--values=${file}`),
        ...clusterFlags,
        ...flags,
        "--",
        releaseName,
        "./chart",
      ];
      await write(workspace, chart, "chart", rewriteTemplate);
      const [output, rewind] = [join(workspace.folder, "output"), run.log.checkpoint()];
      const rewritten = await workspace.run(args, {}, async () => {
        rewind();
        // Helm appends a hook to a file that is there, so a second start would give each hook twice.
        await rm(output, { recursive: true, force: true });
        await mkdir(output);
      });
      if (rewritten.code === 0) return readOutput(output, chart);
      // Helm's words about the templates as they were written are the ones that their author can follow.
      await write(workspace, chart, "chart", (_, text) => text);
      const written = await workspace.run(args);
      throw failure((written.code === 0 ? rewritten : written).stderr, chart);
    }),
  );
}

/** A chart, or a Kustomization with charts: its output depends on the cluster and on random values. */
export interface HelmSource {
  /** A hash of all that it is made from. */
  inputs: string;
  /** The contents of its files and values. */
  texts(): (Buffer | string)[];
  /** Throws `Unrenderable`. */
  render(run: HelmRun): Promise<ManifestFile[]>;
}
