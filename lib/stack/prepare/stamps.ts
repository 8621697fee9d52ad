import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, setAt, textAt } from "@/lib/kube/path";
import { containersOf, referencesOf, type Container } from "@/lib/kube/pod-spec";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { checksum } from "@/lib/stack/checksum";
import { parseImage } from "./images";

export interface Stamping {
  key: string;
  /** Changes with any of the environment's commits. */
  commit: string | null;
  /** The commit that an image is built from, where that may be another than `commit`. */
  commitOf?(image: string): string | null;
  redeploys: number;
  /** The branches and their slugs. */
  movingTags: string[];
  /** Images that get their digests once they are pushed, and need no stamp meanwhile. */
  awaited?: readonly string[];
}

function restartRule(object: KubeObject): string | undefined {
  const onTemplate = [...(podTemplatePath(object) ?? []), "metadata", "annotations", annotationKeys.restart];
  return object.metadata.annotations?.[annotationKeys.restart] ?? textAt(object, onTemplate);
}

export function isMoving({ image, spec }: Container, { movingTags, awaited }: Stamping): boolean {
  if (awaited?.includes(image)) return false;
  const { tag, digest } = parseImage(image);
  return !digest && (spec.imagePullPolicy === "Always" || (tag !== undefined && movingTags.includes(tag)));
}

function followsCommits(object: KubeObject, stamping: Stamping): boolean {
  return restartRule(object) === "always" || containersOf(object).some((container) => isMoving(container, stamping));
}

function stampedCommit(object: KubeObject, stamping: Stamping): string {
  const { commit, commitOf } = stamping;
  if (!commitOf || restartRule(object) === "always") return commit ?? "none";
  const moving = containersOf(object).filter((container) => isMoving(container, stamping));
  return [...new Set(moving.map(({ image }) => commitOf(image) ?? "none"))].join("-");
}

/** A bare Pod has no template to stamp. */
export function isStamped(object: KubeObject): boolean {
  return Boolean(podTemplatePath(object)?.length) && restartRule(object) !== "never";
}

export function configStamp(
  object: KubeObject,
  objects: ReadonlyMap<string, KubeObject>,
  key: string,
): string | undefined {
  const { namespace } = object.metadata;
  const read = referencesOf(object)
    .filter(({ kind, through }) => (kind === "Secret" || kind === "ConfigMap") && through !== "imagePullSecret")
    .flatMap(({ kind, name }) => objects.get(keyOf({ apiVersion: "v1", kind, namespace, name })) ?? []);
  if (read.length === 0) return undefined;
  const contents = read.map((source) => [keyOf(refOf(source)), [source.data ?? {}, source.binaryData ?? {}]]);
  return checksum(key, Object.fromEntries(contents)).slice(0, 16);
}

/** The annotations whose change restarts an object's pods. `objects` are the environment's, by key. */
export function restartStamps(
  object: KubeObject,
  objects: ReadonlyMap<string, KubeObject>,
  stamping: Stamping,
): Record<string, string> {
  if (!isStamped(object)) return {};
  const config = configStamp(object, objects, stamping.key);
  const commit = stampedCommit(object, stamping);
  // A Job runs again for a new commit, but not for a redeploy of the same one.
  const counted =
    traitsOf(object).runsOnce && restartRule(object) !== "always" ? commit : `${commit}.${stamping.redeploys}`;
  return {
    ...(config && { [annotationKeys.configStamp]: config }),
    ...(followsCommits(object, stamping) && { [annotationKeys.commitStamp]: counted }),
  };
}

export function holdsVolumes(object: KubeObject): boolean {
  const claims = referencesOf(object).some(({ kind }) => kind === "PersistentVolumeClaim");
  return claims || itemsAt(object, ["spec", "volumeClaimTemplates"]).length > 0;
}

function keepsOldImage({ image, spec }: Container): boolean {
  return (spec.imagePullPolicy ?? (parseImage(image).tag === "latest" ? "Always" : "IfNotPresent")) !== "Always";
}

/**
 * Has the nodes pull a branch's tag at each start, where the manifest names no policy. `running` is the object as it is
 * deployed at this very commit, if it is: its pods are not restarted for the policy alone.
 */
export function pullMovingTags(object: KubeObject, stamping: Stamping, running?: KubeObject): void {
  if (!isStamped(object)) return;
  for (const container of containersOf(object)) {
    const { path, spec, image } = container;
    if (spec.imagePullPolicy || !isMoving(container, stamping) || !keepsOldImage(container)) continue;
    const deployed = mapAt(running, path);
    if (deployed?.image !== image || deployed.imagePullPolicy) setAt(object, [...path, "imagePullPolicy"], "Always");
  }
}

export function restartWarnings(manifest: Manifest, stamping: Stamping): Problem[] {
  const { object } = manifest;
  if (!isStamped(object)) return [];
  const moving = containersOf(object).filter((container) => isMoving(container, stamping));
  const warnings = moving.filter(keepsOldImage).map((container) =>
    problemAt(manifest, [...container.path, "image"], {
      code: "stale-image",
      message: `${labelOf(object)} runs ${container.image}, a tag that moves with the branch, but its pull policy lets a node keep the old image.`,
      fix: "Set imagePullPolicy: Always on the container, or tag the image with ${COMMIT}.",
    }),
  );
  const [first] = moving;
  if (first && !restartRule(object) && holdsVolumes(object) && !/Job$/.test(object.kind)) {
    warnings.push(
      problemAt(manifest, [...first.path, "image"], {
        code: "data-restarts",
        message: `${labelOf(object)} holds data, and restarts on every commit because ${first.image} counts as a moving tag.`,
        fix: `Pin the image and drop imagePullPolicy: Always, or annotate it with ${annotationKeys.restart}: never (or always, if that is what you want).`,
      }),
    );
  }
  return warnings;
}
