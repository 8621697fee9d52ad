import { realpath } from "node:fs/promises";
import type { Cluster } from "@/lib/kube/cluster";
import { mergeFindings, problem, type Findings, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import { mapInSlices } from "@/lib/model/time-slice";
import { loadCharts } from "./charts";
import { withoutCiphertext } from "./checks/ciphertext";
import { checkMetadata } from "./checks/metadata";
import { checkRendered } from "./checks/templates";
import { typeVariables } from "./field-types";
import { collectFiles } from "./files";
import { CapabilityReader } from "./helm/capabilities";
import type { ChartSettings } from "./helm/load";
import { newRelease, renderRelease, type ReleaseInput, type ReleaseOutput } from "./helm/release";
import type { HelmRun } from "./helm/render";
import { isTestOnly, renameRunningTwins, withoutIdleHooks } from "./hooks";
import { traceInputs, type VariableUse, filledIntoSecrets } from "./variable-use";
import { RenderLedger, type YamlContext } from "./ledger";
import type { Manifest } from "./manifest";
import { readObjects, type ParsedManifest } from "./read";
import { cleanExports } from "./normalize/exported";
import { convertIngress } from "./normalize/ingress";
import { dropNulls } from "./normalize/nulls";
import { mergeRepeats } from "./normalize/repeats";
import { foldSecret } from "./normalize/secrets";
import type { Variables } from "./variables";

/** With a `root`, which is an untrusted checkout, paths start there and nothing may leave it. */
export type ManifestSource = ({ paths: string[] } | { files: ManifestFile[] }) & { root?: string };

/** Each changes an object in place, and says what it changed or could not. */
const steps: ((draft: ParsedManifest, findings: Findings) => void)[] = [
  dropNulls,
  checkRendered,
  checkMetadata,
  convertIngress,
  foldSecret,
  mergeRepeats,
];

function nothingFound(source: ManifestSource): Problem {
  const places = "paths" in source ? source.paths : source.files.map(({ path }) => path);
  return problem({
    code: "no-objects",
    message: `There are no objects to deploy${places.length > 0 ? ` in ${enumerate(places)}` : ""}.`,
    fix: "Name files or a folder with .yaml, .yml or .json manifests. If they are piped in, check the command before the pipe. To remove everything, tear the environment down.",
  });
}

async function normalized(cluster: Cluster, read: ParsedManifest[], findings: Findings): Promise<Manifest[]> {
  const drafts = (await mapInSlices(read, (draft) => withoutCiphertext([draft], findings))).flat();
  await typeVariables(cluster, drafts);
  for (const draft of drafts) await mapInSlices(steps, (step) => step(draft, findings));
  return cleanExports(drafts, findings).map(({ object, file, lineOf, parametersOf }) => ({
    object,
    file,
    lineOf,
    parametersOf,
  }));
}

async function manifestsOf(
  cluster: Cluster,
  files: readonly ManifestFile[],
  variables: Variables,
  reading: YamlContext,
): Promise<Findings & { manifests: Manifest[]; tests: Manifest[]; filledIn: string[] }> {
  const { drafts: all, ...findings } = await readObjects(files, variables, reading);
  const drafts = withoutIdleHooks(all, findings);
  renameRunningTwins(drafts);
  const those = (areTests: boolean): ParsedManifest[] => drafts.filter(({ object }) => isTestOnly(object) === areTests);
  const manifests = await normalized(cluster, those(false), findings);
  // A fault in a test stops no deploy. It shows when the tests are planned.
  const tests = await normalized(cluster, those(true), mergeFindings());
  return { ...findings, manifests, tests, filledIn: filledIntoSecrets(all) };
}

/** Files in, clean objects with their file and line out. Bad input gives blockers, beside the objects that are sound. */
export async function render(
  cluster: Cluster,
  source: ManifestSource,
  variables: Variables,
  {
    environment = newRelease(),
    capabilities = new CapabilityReader(cluster),
    ...given
  }: Partial<Omit<ChartSettings, "release" | "root" | "signal">> & { environment?: ReleaseInput } = {},
): Promise<Findings & ReleaseOutput & { manifests: Manifest[]; use: VariableUse; files: ManifestFile[] }> {
  const checkout = source.root;
  const settings = {
    ...given,
    capabilities,
    signal: cluster.signal,
    spent: given.spent ?? { milliseconds: 0 },
    ledger: new RenderLedger(),
    root: checkout && (await realpath(checkout).catch(() => checkout)),
    release: { name: variables.ENVIRONMENT ?? "release", namespace: variables.NAMESPACE ?? "default" },
  };
  const found =
    "paths" in source ? await collectFiles(source.paths, source.root, settings) : { files: source.files, blockers: [] };
  const charts = await loadCharts(found.files, variables, settings);
  const renderOnce = async (run: HelmRun): ReturnType<typeof manifestsOf> => {
    const { files, blockers } = await charts.render(run);
    const read = await manifestsOf(cluster, files, variables, settings);
    return { ...read, blockers: [...blockers, ...read.blockers] };
  };
  const output = await renderRelease(charts.sources, renderOnce, variables, environment);
  const { manifests, release, installOnly, tests, exposed } = output;
  const inputs = await traceInputs(found.files, variables, settings, output);
  const findings = mergeFindings(found, inputs, charts, output);
  if (manifests.length === 0 && findings.blockers.length === 0) findings.blockers.push(nothingFound(source));
  return { ...findings, manifests, release, installOnly, tests, exposed, use: inputs.use, files: found.files };
}
