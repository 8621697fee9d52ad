import type { Cluster } from "@/lib/kube/cluster";
import { podTemplatePath } from "@/lib/kube/kinds";
import { marks } from "@/lib/kube/marks";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { removeAt, setAt } from "@/lib/kube/path";
import { withPlaceholders } from "@/lib/manifests/generated";
import type { Manifest } from "@/lib/manifests/manifest";
import { mergeFindings, type Findings } from "@/lib/model/problem";
import { confine } from "@/lib/stack/confine/confine";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { isPatch, ownerLabels, type Stack } from "@/lib/stack/stack";
import { checkManifests } from "./checks";
import { rewriteImages } from "./images";
import { placeInNamespace, type Allowances } from "./namespaces";
import { dropNodePorts } from "./node-ports";
import { resolveScopes } from "./scope";
import { pullMovingTags, restartWarnings, stampsOf, type Stamping } from "./stamps";

export interface Desired {
  /** In its final namespace and with its final images, and otherwise as it was written. */
  manifest: Manifest;
  /** What is applied if the object is ours: the manifest with Offshoot's labels and stamps. */
  object: KubeObject;
}

export interface Preparation extends Stamping {
  allow: Allowances;
  confinement?: Confinement;
  images: Record<string, string>;
  /** The current revision, if it is of the same commit. */
  running?: readonly { object: KubeObject }[];
}

function patchBody(written: KubeObject): KubeObject {
  const object = structuredClone(written);
  removeAt(object, ["metadata", "annotations", marks.mode]);
  if (Object.keys(object.metadata.annotations ?? {}).length === 0) delete object.metadata.annotations;
  return object;
}

/** Selectors are never touched: they are immutable, and other objects rely on them. */
export function marked(written: KubeObject, stack: Stack, stamps: Record<string, string> = {}): KubeObject {
  const object = structuredClone(written);
  for (const [name, value] of Object.entries(ownerLabels(stack))) setAt(object, ["metadata", "labels", name], value);
  const template = podTemplatePath(object);
  if (!template) return object;
  setAt(object, [...template, "metadata", "labels", marks.environment], stack.name);
  for (const [name, value] of Object.entries(stamps)) {
    setAt(object, [...template, "metadata", "annotations", name], value);
  }
  return object;
}

/** Turns rendered manifests into the objects to apply. Only the first step asks the cluster anything. */
export async function prepare(
  cluster: Cluster,
  rendered: Manifest[],
  stack: Stack,
  preparation: Preparation,
): Promise<Findings & { desired: Desired[] }> {
  const scopes = await resolveScopes(cluster, rendered);
  // From here on the objects are copies, which the steps change in place.
  const placed = placeInNamespace(scopes.scoped, stack, preparation.allow, preparation.confinement);
  const checked = checkManifests(placed.manifests, stack);
  const { manifests, blockers } = confine(checked.manifests, preparation.confinement);
  const whole = manifests.filter(({ object }) => !isPatch(object));
  const warnings = [...manifests.flatMap(dropNodePorts), ...rewriteImages(manifests, preparation.images)];
  const running = new Map(preparation.running?.map(({ object }) => [keyOf(refOf(object)), object]));
  for (const { object } of whole) pullMovingTags(object, preparation, running.get(keyOf(refOf(object))));
  warnings.push(...whole.flatMap((manifest) => restartWarnings(manifest, preparation)));

  // A stamp must not change with what a chart makes up.
  const byKey = new Map(
    whole.map(({ object, generated }) => [keyOf(refOf(object)), withPlaceholders(object, generated)]),
  );
  const desired = manifests.map((manifest) => ({
    manifest,
    object: isPatch(manifest.object)
      ? patchBody(manifest.object)
      : marked(manifest.object, stack, stampsOf(manifest.object, byKey, preparation)),
  }));
  return { ...mergeFindings(scopes, placed, checked, { blockers, warnings }), desired };
}
