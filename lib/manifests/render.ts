import type { Cluster } from "@/lib/kube/cluster";
import { mergeFindings, problem, type Findings, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import { cleanExports } from "./exported";
import { typeVariables } from "./field-types";
import { collectFiles } from "./files";
import { convertIngress } from "./ingress";
import type { Manifest } from "./manifest";
import { checkMetadata } from "./metadata";
import { dropNulls } from "./nulls";
import { readObjects, type Draft } from "./read";
import { mergeRepeats } from "./repeats";
import { foldSecret } from "./secrets";
import { checkRendered } from "./templates";
import type { Variables } from "./variables";

/** With a `root`, which is an untrusted checkout, paths start there and nothing may leave it. */
export type ManifestSource = { paths: string[]; root?: string } | { files: ManifestFile[] };

/** Each changes an object in place, and says what it changed or could not. */
const steps: ((draft: Draft, findings: Findings) => void)[] = [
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

/** Files in, clean objects with their file and line out. Bad input gives blockers, beside the objects that are sound. */
export async function render(
  cluster: Cluster,
  source: ManifestSource,
  variables: Variables,
): Promise<Findings & { manifests: Manifest[] }> {
  const found =
    "paths" in source ? await collectFiles(source.paths, source.root) : { files: source.files, blockers: [] };
  const { drafts, ...read } = await readObjects(found.files, variables, cluster.signal);
  const findings = mergeFindings(found, read);
  await typeVariables(cluster, drafts);
  for (const draft of drafts) for (const step of steps) step(draft, findings);
  const manifests = cleanExports(drafts, findings).map(({ object, file, lineOf }) => ({ object, file, lineOf }));
  if (manifests.length === 0 && findings.blockers.length === 0) findings.blockers.push(nothingFound(source));
  return { ...findings, manifests };
}
