import type { Cluster } from "@/lib/kube/cluster";
import { cloneJson } from "@/lib/kube/json";
import { isCustom, podTemplatePath } from "@/lib/kube/kinds";
import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { removeAt, setAt } from "@/lib/kube/path";
import { withPlaceholders } from "@/lib/manifests/generated/fields";
import type { Manifest } from "@/lib/manifests/manifest";
import type { EnvOverride } from "@/lib/model/env";
import { mergeFindings, type Findings, type Problem } from "@/lib/model/problem";
import { mapInSlices } from "@/lib/model/time-slice";
import { confine } from "@/lib/stack/confine/confine";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { kinds } from "@/lib/stack/confine/kinds";
import { withGate, type GateRules } from "@/lib/stack/gate/rules";
import { isPatch, ownerLabels, type Stack } from "@/lib/stack/stack";
import { checkManifests } from "./checks";
import { pinImages, unpinImages, type ImageResolver, type ResolvedImages } from "./digests";
import { withEnvOverrides } from "./env";
import { rewriteImages } from "./images";
import { placeInNamespace, type Allowances } from "./namespaces";
import { dropNodePorts } from "./node-ports";
import { resolveScopes } from "./scope";
import { pullMovingTags, restartWarnings, restartStamps, type Stamping } from "./stamps";

export interface Desired {
  /** In its final namespace and with its final images, and otherwise as it was written. */
  manifest: Manifest;
  /** What is applied if the object is ours: the manifest with its overrides, and Offshoot's labels and stamps. */
  object: KubeObject;
}

/** A manifest that a blocker keeps out until the project allows it. Its other blockers are looked for all the same. */
export interface Refused extends Desired {
  /** A server may not read objects of its kind, or in its namespace, for this environment. */
  isOutOfReach: boolean;
}

export interface Preparation extends Stamping {
  allow: Allowances;
  confinement?: Confinement;
  gate?: GateRules;
  env?: EnvOverride[];
  images: Record<string, string>;
  resolveImages: ImageResolver;
  /** The current revision, if it is of the same commit. */
  running?: readonly { object: KubeObject }[];
}

function patchBody(written: KubeObject): KubeObject {
  const object = cloneJson(written);
  removeAt(object, ["metadata", "annotations", annotationKeys.mode]);
  if (Object.keys(object.metadata.annotations ?? {}).length === 0) delete object.metadata.annotations;
  return object;
}

/** Selectors are never touched: they are immutable, and other objects rely on them. */
export function marked(written: KubeObject, stack: Stack, stamps: Record<string, string> = {}): KubeObject {
  const object = cloneJson(written);
  for (const [name, value] of Object.entries(ownerLabels(stack))) setAt(object, ["metadata", "labels", name], value);
  const template = podTemplatePath(object);
  if (!template) return object;
  setAt(object, [...template, "metadata", "labels", labelKeys.environment], stack.name);
  for (const [name, value] of Object.entries(stamps)) {
    setAt(object, [...template, "metadata", "annotations", name], value);
  }
  return object;
}

function withoutNamespace({ object, ...manifest }: Manifest): Manifest {
  return { ...manifest, object: { ...object, metadata: { ...object.metadata, namespace: undefined } } };
}

/** Placing and confining both refuse a kind and a namespace, and one blocker says it. */
function subjectOf({ object, file, field, allow }: Problem): string {
  return JSON.stringify([object, file, field, allow]);
}

/** Turns rendered manifests into the objects to apply. Only scopes and digests are asked for; the rest is pure. */
export async function prepare(
  cluster: Cluster,
  rendered: Manifest[],
  stack: Stack,
  preparation: Preparation,
): Promise<Findings & { desired: Desired[]; refused: Refused[]; images: ResolvedImages }> {
  const scopes = await resolveScopes(cluster, rendered);
  // From here on the objects are copies, which the steps change in place.
  const placed = await placeInNamespace(scopes.scoped, stack, preparation.allow, preparation.confinement);
  const checked = checkManifests(placed.manifests, stack);
  const { manifests } = checked;
  const { confinement } = preparation;
  // A kind whose CRD is yet to be installed needs its entry in `allow` too.
  const unserved = scopes.unserved.filter(({ object }) => isCustom(object)).map(withoutNamespace);
  const together = [...manifests, ...unserved];
  const confined = await mapInSlices(together, (manifest) => confine([manifest], confinement, together));
  const said = new Set(placed.blockers.map(subjectOf));
  const blockers = confined.flatMap((one) => one.blockers).filter((found) => !said.has(subjectOf(found)));
  const admitted = new Set(
    confined.flatMap((one) => one.manifests).filter((manifest) => !placed.refused.has(manifest)),
  );
  const whole = manifests.filter(({ object }) => !isPatch(object));
  whole.forEach(unpinImages);
  const warnings = [...manifests.flatMap(dropNodePorts), ...rewriteImages(manifests, preparation.images)];
  // What a blocker keeps out must not have Secrets read in its namespace.
  const permitted = whole.filter((manifest) => admitted.has(manifest));
  const images = await pinImages(permitted, preparation, preparation.resolveImages);
  const stamping = { ...preparation, awaited: images.awaited };
  const running = new Map(preparation.running?.map(({ object }) => [keyOf(refOf(object)), object]));
  for (const { object } of whole) pullMovingTags(object, stamping, running.get(keyOf(refOf(object))));
  warnings.push(...whole.flatMap((manifest) => restartWarnings(manifest, stamping)));

  // A stamp must be the same in a preview and its deploy, which draw different random values.
  const byKey = new Map(
    await mapInSlices(
      whole,
      ({ object, generated }) => [keyOf(refOf(object)), withPlaceholders(object, generated, "stamp")] as const,
    ),
  );
  const all = await mapInSlices(manifests, (manifest) => {
    if (isPatch(manifest.object)) return { manifest, object: patchBody(manifest.object) };
    const object = withEnvOverrides(manifest.object, stack.name, preparation.env);
    return {
      manifest,
      object: withGate(marked(object, stack, restartStamps(object, byKey, stamping)), preparation.gate),
    };
  });
  const isOutOfReach = (manifest: Manifest): boolean =>
    confinement !== undefined && (placed.refused.has(manifest) || kinds(manifest, confinement, []).length > 0);
  return {
    ...mergeFindings(scopes, placed, checked, { blockers, warnings }, images),
    images,
    desired: all.filter(({ manifest }) => admitted.has(manifest)),
    refused: all
      .filter(({ manifest }) => !admitted.has(manifest))
      .map((one) => ({ ...one, isOutOfReach: isOutOfReach(one.manifest) })),
  };
}
