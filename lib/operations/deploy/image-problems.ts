import type { Target } from "@/lib/operations/target";
import { problemAt, type UnlocatedProblem } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { ImageUse } from "@/lib/stack/prepare/digests";

type Place = Pick<ImageUse, "manifest" | "container">;

function atImage({ manifest, container }: Place, complaint: UnlocatedProblem): Problem {
  return { ...problemAt(manifest, [...container.path, "image"], complaint), container: container.name };
}

/** For a plan's summary. An awaited image that has a digest is a tag that has yet to move. */
export function describeAwaited(awaited: string[], digests: Record<string, string> = {}): string[] {
  const unmoved = awaited.filter((image) => Object.hasOwn(digests, image));
  const missing = awaited.filter((image) => !unmoved.includes(image));
  const sentences = [
    missing.length > 0 && `Changes nothing until ${enumerate(missing)} ${missing.length > 1 ? "are" : "is"} pushed.`,
    unmoved.length > 0 && `First waits for a new image under ${enumerate(unmoved)}, and goes on if none comes in time.`,
  ];
  return sentences.filter((sentence) => sentence !== false);
}

export function imageUnresolved(
  use: ImageUse,
  { reason, unnamed }: { reason: string; unnamed?: string },
  { project }: Target,
): Problem {
  const effect = use.moves
    ? "Its pods restart with each commit and pull whatever the tag names then, also in a rollback."
    : "The deploy goes ahead, and its pods wait for the image.";
  const allow = project
    ? `Add ${unnamed} to allow.addresses of the project ${project.name} in offshoot.yaml`
    : `Give --allow-address ${unnamed}`;
  return atImage(use, {
    code: "image-unresolved",
    message: `The registry cannot be asked about ${use.container.image}, because ${reason}. ${effect}`,
    fix: unnamed
      ? `${allow}, if Offshoot may send requests there.`
      : "Check that Offshoot can reach the registry, and that a Secret in the pod's imagePullSecrets may read the image.",
  });
}

export function imageNotPushed(use: Place): Problem {
  return atImage(use, {
    code: "image-not-pushed",
    message: `The registry does not have the image ${use.container.image}.`,
    fix: "Check the name and the tag. With --wait-for-image 15m, or a project's waitForImage, the deploy waits for it.",
  });
}

export function imageGone(use: Place, image: string): Problem {
  return atImage(use, {
    code: "image-gone",
    message: `The registry no longer has ${image}, which that revision ran.`,
    fix: "Build that commit again and redeploy. To keep old images, change the registry's clean-up of untagged ones.",
  });
}

/** `isUnmoved`: the tag is there, and still stands for the last commit's image. */
export function imageAwaited(use: Place, isUnmoved: boolean, evidence: string[]): Problem {
  const { image } = use.container;
  const what = isUnmoved
    ? `a new image under ${image}, which is still the last commit's`
    : `the image ${image}, which has not been pushed yet`;
  const otherwise = isUnmoved
    ? "If this commit builds none, redeploy to go on without."
    : "If no pipeline is running, check the name and the tag.";
  return atImage(use, {
    code: "waiting-for-image",
    message: `${use.manifest.object.metadata.name} is waiting for ${what}.`,
    evidence,
    fix: `Nothing is changed until the pipeline has pushed the image. ${otherwise}`,
  });
}

export function imageNeverCame(use: Place, evidence: string[]): Problem {
  return atImage(use, {
    code: "image-not-found",
    message: `The image ${use.container.image} was not pushed in time, so nothing was changed.`,
    evidence,
    fix: "Check the name and the tag, and the pipeline. Then deploy again, with a longer --wait-for-image if it needs one.",
  });
}
