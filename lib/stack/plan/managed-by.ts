import { HELM_RELEASE, HELM_RELEASE_NAMESPACE } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { enumerate } from "@/lib/model/text";
import { entriesOf, isByHand } from "@/lib/stack/fields/managers";

export interface Manager {
  name: string;
  /** What that tool will still do to an object that we have adopted. */
  warning?: { effect: string; fix: string };
}

type LabelsAndAnnotations = Record<string, string | undefined>;

function reconciler(tool: string, name: string | undefined): Manager | undefined {
  if (!name) return undefined;
  return {
    name: `${tool} "${name}"`,
    warning: {
      effect: "which will put its own version back",
      fix: `Remove it from that ${tool} first, without pruning it.`,
    },
  };
}

/** The first that answers wins, so the tools that drive Helm come before Helm. */
const recognisers: ((keys: LabelsAndAnnotations) => Manager | undefined | "")[] = [
  (keys) => {
    const application = keys["argocd.argoproj.io/tracking-id"]?.split(":")[0] ?? keys["argocd.argoproj.io/instance"];
    return reconciler("Argo CD application", application);
  },
  (keys) => reconciler("Flux Kustomization", keys["kustomize.toolkit.fluxcd.io/name"]),
  (keys) => reconciler("Flux HelmRelease", keys["helm.toolkit.fluxcd.io/name"]),
  (keys) => {
    const release = keys[HELM_RELEASE];
    if (!release) return keys["app.kubernetes.io/managed-by"] === "Helm" ? { name: "Helm" } : undefined;
    const namespace = keys[HELM_RELEASE_NAMESPACE] ?? "NAMESPACE";
    return {
      name: `Helm release "${release}"`,
      warning: {
        effect: "and `helm uninstall` would still delete it",
        fix: `Once it is adopted, make Helm forget the release: kubectl -n ${namespace} delete secret -l owner=helm,name=${release}`,
      },
    };
  },
  (keys) => {
    const label = Object.keys(keys).find((name) =>
      /(^|[/.])stack$|^kapp\.k14s\.io\/app$|^applyset\..*\/part-of$/.test(name),
    );
    return label && { name: `the stack ${label}=${keys[label]}` };
  },
  (keys) => keys["app.kubernetes.io/managed-by"] && { name: keys["app.kubernetes.io/managed-by"] },
];

/** The tool that manages an object that is not ours, going by its labels, its annotations and who wrote its fields. */
export function managerOf(live: KubeObject): Manager {
  const keys: LabelsAndAnnotations = { ...live.metadata.labels, ...live.metadata.annotations };
  const writers = entriesOf(live)
    .filter(isByHand)
    .map(({ manager = "" }) => manager.replace(/^kubectl-.*/, "kubectl"));
  if (writers.some((writer) => writer.startsWith("argocd"))) {
    keys["argocd.argoproj.io/instance"] ??= keys["app.kubernetes.io/instance"];
  }
  for (const recognise of recognisers) {
    const manager = recognise(keys);
    if (manager) return manager;
  }
  return { name: enumerate([...new Set(writers)], 3) || "Kubernetes" };
}
