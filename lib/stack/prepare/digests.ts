import { withoutDigest } from "@/lib/kube/image-name";
import { containersOf, type Container } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";
import { isMoving, isStamped, type Stamping } from "./stamps";

/** A container, and its image without any digest that Offshoot gave it. */
export interface ImageUse {
  manifest: Manifest;
  container: Container;
  /** It is to run its image by digest. */
  moves: boolean;
}

export interface ResolvedImages extends Findings {
  /** What moving tags stand for, by image. For one that is awaited, it is the digest that has to change. */
  digests: Record<string, string>;
  /** The images that have to be pushed before anything is applied. */
  awaited: string[];
}

/** `manifests` are all of the environment's, for their pull Secrets and ServiceAccounts. */
export type ImageResolver = (uses: ImageUse[], manifests: Manifest[]) => Promise<ResolvedImages>;

/** Takes the digests off a stored revision's moving tags, in place. `pinned` goes on saying which they are. */
export function unpinImages({ object, pinned }: Manifest): void {
  for (const { name, image, spec } of containersOf(object))
    if (pinned?.includes(name)) spec.image = withoutDigest(image);
}

/** Gives moving tags their digests, in place. */
export async function pinImages(
  manifests: Manifest[],
  stamping: Stamping,
  resolve: ImageResolver,
): Promise<ResolvedImages> {
  const uses = manifests.flatMap((manifest) =>
    containersOf(manifest.object)
      .filter(({ spec }) => spec.imagePullPolicy !== "Never")
      .map((container): ImageUse => {
        const wasPinned = manifest.pinned?.includes(container.name) === true && !container.image.includes("@");
        return {
          manifest,
          container,
          moves: isStamped(manifest.object) && (wasPinned || isMoving(container, stamping)),
        };
      }),
  );
  const resolved = await resolve(uses, manifests);
  const digests = new Map(Object.entries(resolved.digests));
  for (const image of resolved.awaited) digests.delete(image);
  for (const manifest of manifests) delete manifest.pinned;
  for (const { manifest, container, moves } of uses) {
    const digest = moves && digests.get(container.image);
    if (!digest) continue;
    container.spec.image = `${container.image}@${digest}`;
    (manifest.pinned ??= []).push(container.name);
  }
  return resolved;
}
