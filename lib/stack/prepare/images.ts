import { containersOf } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import { refuse } from "@/lib/model/error";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";

export interface ImageReference {
  name: string;
  tag?: string;
  digest?: string;
}

export function parseImage(image: string): ImageReference {
  const [named = "", digest] = image.split("@");
  // A colon before the first slash starts a registry's port, unless what follows is not a number.
  const [, name = named, tag] = /^((?:[^/:]+:\d+\/)?[^:]*)(?::(.*))?$/s.exec(named) ?? [];
  return { name, tag, digest };
}

/** An empty part is nearly always a variable that the pipeline did not set, and must not pass for "left as it is". */
export function checkImages(images: Record<string, string>): void {
  for (const [image, reference] of Object.entries(images)) {
    const parts = Object.entries(parseImage(reference.trim()));
    const empty = reference.trim() === "" ? "reference" : parts.find(([, part]) => part === "")?.[0];
    if (empty === undefined) continue;
    const fix = `Write --image ${image}=REGISTRY/NAME:TAG. If a part comes from a variable, check that the variable is set.`;
    refuse("invalid", "bad-image", `The image that is given for ${image} has an empty ${empty}.`, fix);
  }
}

/** An image as `images` rewrites it. As in Kustomize, a new name alone keeps the tag. */
export function rewrittenImage(image: string, images: Record<string, string>): string {
  const key = [image, parseImage(image).name].find((each) => Object.hasOwn(images, each));
  const reference = key === undefined ? undefined : images[key];
  if (!reference) return image;
  const { name, tag, digest } = parseImage(reference);
  return tag === undefined && digest === undefined ? name + image.slice(parseImage(image).name.length) : reference;
}

/** Rewrites images by name, in place. Warns of a name that no container has. */
export function rewriteImages(manifests: Manifest[], images: Record<string, string>): Problem[] {
  const containers = manifests.flatMap(({ object }) => containersOf(object)).filter(({ image }) => image);
  const names = new Set(containers.map(({ image }) => parseImage(image).name));
  for (const { image, spec } of containers) spec.image = rewrittenImage(image, images);
  return Object.keys(images)
    .filter((name) => !names.has(name) && !containers.some(({ image }) => image === name))
    .map((name) =>
      problem({
        code: "image-unmatched",
        message: `No container has an image named ${name}, so nothing was rewritten for it.`,
        evidence: names.size > 0 ? [`The manifests' images are ${enumerate([...names], 20)}.`] : [],
        fix: "Give the image's name as the manifests write it, without its tag.",
      }),
    );
}
