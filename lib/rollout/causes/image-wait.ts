import type { Path } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { containersIn, lastExit } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import { patience } from "@/lib/rollout/patience";
import type { Scene } from "@/lib/rollout/scene";
import { readPullError } from "./pull-error";
import type { Site } from "./site";

export function isWaitingAllowed(scene: Scene): boolean {
  return scene.policy.waitForImageMs > 0 && !scene.reached(scene.startedAt + scene.policy.waitForImageMs);
}

export function awaitedImage(
  { subject }: Site,
  image: string,
  container: Path,
  evidence: Finding["evidence"],
): Finding {
  return {
    code: "waiting-for-image",
    topic: image,
    message: `${subject.tracked.name} is waiting for the image ${image}, which has not been pushed yet.`,
    evidence,
    fix: "It starts by itself once the pipeline has pushed the image. If no pipeline is running, check the name and the tag.",
    path: [...container, "image"],
    awaitsImage: true,
  };
}

/** Between a pod and its replacement only the events show that the image is still missing. */
export function stillAwaited(site: Site): Finding[] {
  const { scene, subject } = site;
  if (!subject.object || !subject.creator || !isWaitingAllowed(scene)) return [];
  const events = scene.eventsOfPods(subject.creator);
  const containers = (subject.pods ?? []).flatMap(containersIn);
  return containersOf(subject.object).flatMap(({ name, image, path }) => {
    const last = events.findLast(
      ({ container, reason, message }) =>
        container === name && (reason === "Pulled" || message.startsWith("Failed to pull image")),
    );
    const started = containers.some((one) => one.name === name && (one.status.state?.running ?? lastExit(one)));
    if (started || !last?.warning || !last.message.includes(image) || !readPullError(last.message, image).mayBeUnpushed)
      return [];
    if (scene.reached(last.last + 2 * patience.longGrace)) return [];
    return [{ ...awaitedImage(site, image, path, [last.message]), container: name }];
  });
}
