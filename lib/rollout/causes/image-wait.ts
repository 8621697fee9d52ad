import type { Path } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import { containersIn, lastExit } from "@/lib/rollout/container";
import type { Finding } from "@/lib/rollout/finding";
import { timeouts } from "@/lib/rollout/timeouts";
import type { RolloutContext } from "@/lib/rollout/context";
import { readPullError } from "./pull-error";
import type { WorkloadScope } from "./scope";

export function isWaitingAllowed(context: RolloutContext): boolean {
  return context.policy.waitForImageMs > 0 && !context.reached(context.startedAt + context.policy.waitForImageMs);
}

export function awaitedImage(
  { subject }: WorkloadScope,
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
export function stillAwaited(scope: WorkloadScope): Finding[] {
  const { context, subject } = scope;
  if (!subject.object || !subject.creator || !isWaitingAllowed(context)) return [];
  const events = context.eventsOfPods(subject.creator);
  const containers = (subject.pods ?? []).flatMap(containersIn);
  return containersOf(subject.object).flatMap(({ name, image, path }) => {
    const last = events.findLast(
      ({ container, reason, message }) =>
        container === name && (reason === "Pulled" || message.startsWith("Failed to pull image")),
    );
    const started = containers.some((one) => one.name === name && (one.status.state?.running ?? lastExit(one)));
    if (started || !last?.warning || !last.message.includes(image) || !readPullError(last.message, image).mayBeUnpushed)
      return [];
    if (context.reached(last.last + 2 * timeouts.longGrace)) return [];
    return [{ ...awaitedImage(scope, image, path, [last.message]), container: name }];
  });
}
