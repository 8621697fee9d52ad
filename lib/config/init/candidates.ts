import { posix } from "node:path";
import { kustomizationNames } from "@/lib/manifests/kustomize/build";
import { inParallel } from "@/lib/stack/concurrency";
import type { LocalRepository } from "./repository";

/** Something in a repository that could be a project's `manifests`. */
export interface ManifestCandidate {
  type: "chart" | "Kustomization" | "manifests";
  paths: string[];
  /** The YAML files that are part of it. */
  files: string[];
}

/** A path's words count for or against it. */
const weights: [RegExp, number][] = [
  [/^(reviews?|previews?|offshoot|ephemeral|pr|mr)$/, 8],
  [/^(dev|development)$/, 4],
  [/^(staging|stage|qa)$/, 3],
  [/^(k8s|kubernetes|kube|deploy|deployments?|manifests|helm|charts?|base)$/, 1],
  [/^(prod|production|live)$/, -8],
  [/^(examples?|samples?|docs?|tests?|testdata|fixtures|e2e|crds?|components|hack)$/, -6],
];
const stage = /^(reviews?|previews?|dev|development|staging|stage|qa|prod|production|live)$/;
const home = /^(k8s|kubernetes|kube|deploy|deployments?|manifests)$/;

const isIn = (folder: string, path: string): boolean => folder === "." || path.startsWith(`${folder}/`);

function score({ type, paths: [path = ""] }: ManifestCandidate, runs: boolean): number {
  const words = path.toLowerCase().split(/[^a-z0-9]+/);
  const named = weights.reduce((sum, [word, weight]) => sum + (words.some((each) => word.test(each)) ? weight : 0), 0);
  return named + (type !== "manifests" || runs ? 2 : -4) - path.split("/").length / 100;
}

/** A folder is read with all that is below it, so the highest that holds one application and nothing else is taken. */
function folderOf(file: string, plain: string[], rendered: string[]): string {
  const parts = file.split("/").slice(0, -1);
  const above = parts.map((_, depth) => parts.slice(0, depth + 1).join("/"));
  const isWhole = (folder: string): boolean => {
    const inside = plain.filter((other) => isIn(folder, other)).map((other) => other.slice(folder.length + 1));
    const mixed = inside.some((other) => other.split("/").some((name) => stage.test(name)));
    const isHome = home.test(posix.basename(folder)) || inside.some((other) => !other.includes("/"));
    return isHome && !mixed && !rendered.some((other) => isIn(folder, other));
  };
  return above.find(isWhole) ?? posix.dirname(file);
}

/** The likeliest first. */
export async function findCandidates({ files, read }: LocalRepository): Promise<ManifestCandidate[]> {
  const foldersWith = (names: string[]): string[] =>
    files.filter((file) => names.includes(posix.basename(file))).map((file) => posix.dirname(file));
  const allCharts = foldersWith(["Chart.yaml"]);
  const charts = allCharts.filter((chart) => !allCharts.some((other) => other !== chart && isIn(other, chart)));
  const kustomizations = foldersWith(kustomizationNames);
  const rendered = [...charts, ...kustomizations];
  const yaml = files.filter((file) => /\.ya?ml$/i.test(file));

  const loose = yaml.filter((file) => !rendered.some((folder) => isIn(folder, file)));
  const texts = new Map(await inParallel(loose, async (file) => [file, await read(file)] as const));
  const plain = loose.filter(
    (file) =>
      [/^apiVersion:/m, /^kind:/m, /^metadata:/m].every((key) => key.test(texts.get(file) ?? "")) &&
      !/^apiVersion: *["']?skaffold/m.test(texts.get(file) ?? ""),
  );
  const groups = new Map<string, string[]>();
  const homes = new Map<string, string>();
  for (const file of plain) {
    const folder = homes.get(posix.dirname(file)) ?? folderOf(file, plain, rendered);
    homes.set(posix.dirname(file), folder);
    groups.set(folder, [...(groups.get(folder) ?? []), file]);
  }

  const whole =
    (type: ManifestCandidate["type"]) =>
    (folder: string): ManifestCandidate => ({
      type,
      paths: [folder],
      files: yaml.filter((file) => isIn(folder, file)),
    });
  const candidates = [
    ...charts.map(whole("chart")),
    ...kustomizations.map(whole("Kustomization")),
    ...[...groups].map(([folder, own]): ManifestCandidate => {
      // A folder that holds other YAML too, as a repository's top does, is named file by file.
      const isPure = folder !== "." && yaml.every((file) => !isIn(folder, file) || own.includes(file));
      return { type: "manifests", paths: isPure ? [folder] : own, files: own };
    }),
  ];
  const workload = /^kind: *["']?(Deployment|StatefulSet|DaemonSet|Pod|Job|CronJob)\b/m;
  const hasWorkload = (file: string): boolean => workload.test(texts.get(file) ?? "");
  return candidates
    .map((each) => ({ each, score: score(each, each.files.some(hasWorkload)) }))
    .sort((a, b) => b.score - a.score)
    .map(({ each }) => each);
}
