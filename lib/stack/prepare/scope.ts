import type { Cluster } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import { groupKind, groupOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, textAt } from "@/lib/kube/path";
import { explainUnserved } from "@/lib/manifests/checks/unserved";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";

export interface Scoped {
  manifest: Manifest;
  namespaced: boolean;
}

/** The CRD among these objects that serves this one's kind and version. */
export function definitionOf(object: KubeObject, among: readonly KubeObject[]): KubeObject | undefined {
  return among.find(
    (crd) =>
      crd.kind === "CustomResourceDefinition" &&
      textAt(crd, ["spec", "group"]) === groupOf(object.apiVersion) &&
      textAt(crd, ["spec", "names", "kind"]) === object.kind &&
      itemsAt(crd, ["spec", "versions"]).some(({ name }) => object.apiVersion.endsWith(`/${String(name)}`)),
  );
}

async function scopeOf(cluster: Cluster, manifest: Manifest, definitions: KubeObject[]): Promise<Scoped | Problem> {
  const { object } = manifest;
  const definition = definitionOf(object, definitions);
  if (definition) return { manifest, namespaced: textAt(definition, ["spec", "scope"]) !== "Cluster" };
  try {
    const resource = await cluster.discovery.find(object);
    return resource ? { manifest, namespaced: resource.namespaced } : await explainUnserved(cluster, manifest);
  } catch (error) {
    if (statusOf(error)?.code !== 503) throw error;
    return problemAt(manifest, ["apiVersion"], {
      code: "api-unavailable",
      message: `The API that serves ${groupKind(object)} does not answer.`,
      fix: "Find out why with `kubectl get apiservices`, and deploy again when it is available.",
    });
  }
}

/** Finds out which manifests are namespaced. A kind that the cluster does not serve, or will not, is a blocker. */
export async function resolveScopes(
  cluster: Cluster,
  manifests: Manifest[],
): Promise<{ scoped: Scoped[]; unserved: Manifest[]; blockers: Problem[] }> {
  const definitions = manifests.map(({ object }) => object).filter(({ kind }) => kind === "CustomResourceDefinition");
  const answers = await Promise.all(manifests.map((manifest) => scopeOf(cluster, manifest, definitions)));
  return {
    scoped: answers.filter((answer) => "manifest" in answer),
    unserved: manifests.filter((_, index) => "code" in (answers[index] ?? {})),
    blockers: answers.filter((answer) => "code" in answer),
  };
}
