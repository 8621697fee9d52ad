import { HELM_RELEASE, HELM_RELEASE_NAMESPACE } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/object";
import { enumerate } from "@/lib/model/text";
import { entriesOf, isByHand } from "@/lib/stack/fields/managers";

export interface Manager {
  name: string;
  /** What that tool will still do to an object that we have adopted. */
  warning?: { effect: string; fix: string };
}

type Marks = Record<string, string | undefined>;

function reconciler(tool: string, name: string): Manager {
  return {
    name: `${tool} "${name}"`,
    warning: {
      effect: "which will put its own version back",
      fix: `Remove it from that ${tool} first, without pruning it.`,
    },
  };
}

/** The first that answers wins, so the tools that drive Helm come before Helm. */
const recognisers: ((marks: Marks) => Manager | undefined | "")[] = [
  (marks) => {
    const application = marks["argocd.argoproj.io/tracking-id"]?.split(":")[0] ?? marks["argocd.argoproj.io/instance"];
    return application && reconciler("Argo CD application", application);
  },
  (marks) => {
    const name = marks["kustomize.toolkit.fluxcd.io/name"];
    return name && reconciler("Flux Kustomization", name);
  },
  (marks) => {
    const name = marks["helm.toolkit.fluxcd.io/name"];
    return name && reconciler("Flux HelmRelease", name);
  },
  (marks) => {
    const release = marks[HELM_RELEASE];
    if (!release) return marks["app.kubernetes.io/managed-by"] === "Helm" ? { name: "Helm" } : undefined;
    const namespace = marks[HELM_RELEASE_NAMESPACE] ?? "NAMESPACE";
    return {
      name: `Helm release "${release}"`,
      warning: {
        effect: "and `helm uninstall` would still delete it",
        fix: `Once it is adopted, make Helm forget the release: kubectl -n ${namespace} delete secret -l owner=helm,name=${release}`,
      },
    };
  },
  (marks) => {
    const label = Object.keys(marks).find((name) =>
      /(^|[/.])stack$|^kapp\.k14s\.io\/app$|^applyset\..*\/part-of$/.test(name),
    );
    return label && { name: `the stack ${label}=${marks[label]}` };
  },
  (marks) => marks["app.kubernetes.io/managed-by"] && { name: marks["app.kubernetes.io/managed-by"] },
];

/** Who looks after an object that is not ours, going by its labels, its annotations and who wrote its fields. */
export function managerOf(live: KubeObject): Manager {
  const marks: Marks = { ...live.metadata.labels, ...live.metadata.annotations };
  const writers = entriesOf(live)
    .filter(isByHand)
    .map(({ manager = "" }) => manager.replace(/^kubectl-.*/, "kubectl"));
  if (writers.some((writer) => writer.startsWith("argocd"))) {
    marks["argocd.argoproj.io/instance"] ??= marks["app.kubernetes.io/instance"];
  }
  for (const recognise of recognisers) {
    const manager = recognise(marks);
    if (manager) return manager;
  }
  return { name: enumerate([...new Set(writers)], 3) || "Kubernetes" };
}
