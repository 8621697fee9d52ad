import { referencesOf, containersOf } from "@/lib/kube/pod-spec";
import { hasRunAnything, readinessSince, containersIn, lastExit } from "@/lib/rollout/container";
import { IMMEDIATELY, quoted, type Finding, timeouts } from "@/lib/rollout/finding";
import { createdAt } from "@/lib/rollout/shapes";
import type { Path } from "@/lib/kube/path";
import type { RolloutContext } from "@/lib/rollout/context";
import { lookUpKeys } from "./inputs";
import { readPullError } from "./pull-error";
import {
  eventsOfContainer,
  isReplaceable,
  containerLabel,
  stuckWaiting,
  type ContainerScope,
  type CauseRule,
  type WorkloadScope,
} from "./scope";

function isWaitingAllowed(context: RolloutContext): boolean {
  return context.policy.waitForImageMs > 0 && !context.reached(context.startedAt + context.policy.waitForImageMs);
}

function awaitedImage(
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

const pullReasons = ["ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"];

export const unusableImage: CauseRule<ContainerScope> = (scope) => {
  const { spec, status } = scope.container;
  const waiting = status.state?.waiting;
  if (waiting?.reason === "InvalidImageName") {
    const fix = spec.image?.includes("${")
      ? "A variable in it was not filled in. Give it a value with --set, or as a parameter of the project."
      : spec.image?.endsWith(":")
        ? "Its tag is empty, as ${BRANCH_SLUG} is for a branch with no Latin letter or digit. Tag images with ${COMMIT}."
        : "A name is in lower case, and a tag has only letters, digits, dots, dashes and underscores. For a branch, use ${BRANCH_SLUG}.";
    return [stuckWaiting(scope, "invalid-image", `"${spec.image}" is not a valid image name.`, fix, "image")];
  }
  if (waiting?.reason !== "ErrImageNeverPull") return undefined;
  const cause = `the image ${spec.image} is not on the node, and imagePullPolicy: Never forbids fetching it.`;
  const fix = "Remove imagePullPolicy: Never, or load the image onto every node.";
  return [stuckWaiting(scope, "image-never-pulled", cause, fix, "image")];
};

/** A refusal is often only the effect of a pull secret that is not there. */
function missingPullSecrets(scope: ContainerScope): Partial<Finding> | undefined {
  const secrets = referencesOf(scope.pod).filter(({ through }) => through === "imagePullSecret");
  const facts = secrets.map((reference) => lookUpKeys(scope, reference));
  if (facts.includes(undefined)) return undefined;
  const missing = secrets.find((_, index) => facts[index]?.type === "keys" && facts[index].keys === null);
  if (!missing) return {};
  return {
    message: `${containerLabel(scope)} cannot start: the registry refuses the image ${scope.container.spec.image}, and the pull Secret "${missing.name}" does not exist.`,
    cannotStart: true,
    fix: `Add the Secret to the project's \`copy\` list or to the manifests, or create it in the namespace ${scope.pod.metadata.namespace}.`,
    path: missing.path,
    mayBeMade: true,
  };
}

export const failedPull: CauseRule<ContainerScope> = (scope) => {
  const { context, pod, container, subject, all } = scope;
  const waiting = container.status.state?.waiting;
  if (!waiting || !pullReasons.includes(waiting.reason ?? "")) return undefined;
  const image = container.spec.image ?? "";
  const events = eventsOfContainer(scope);
  const failures = events.filter(({ message }) => message.startsWith("Failed to pull image"));
  const tries = events.findLast(({ reason }) => reason === "Pulling");
  // The status goes on saying ImagePullBackOff while the kubelet is pulling again.
  const pulling = tries && tries.count > failures.reduce((sum, { count }) => sum + count, 0) ? tries : undefined;
  // Before 1.32 the back-off's message does not repeat the error.
  const bare = /^Back-off pulling image "[^"]*"$/.test(waiting.message ?? "");
  const said = (bare ? failures.at(-1)?.message : undefined) ?? waiting.message ?? "";
  const error = readPullError(said, image);
  const finding: Finding = {
    code: error.code,
    topic: image,
    message: `${containerLabel(scope)} cannot start: ${error.cause ?? `the image ${image} cannot be fetched: ${quoted(said)}`}`,
    cannotStart: true,
    evidence: [said.replace(/^Back-off pulling image "[^"]*": ErrImagePull: /, "")],
    fix: error.fix,
    path: [...container.path, "image"],
    finalAt: error.mayHeal ? context.after(timeouts.grace, readinessSince(pod)) : IMMEDIATELY,
  };
  // Work that a Job's pod has begun is never thrown away.
  const mayReplace = isReplaceable(scope) && !pulling && !(subject.readiness === "job" && hasRunAnything(pod));

  if (error.mayBeUnpushed && isWaitingAllowed(context)) {
    const pause = hasRunAnything(pod) ? timeouts.longGrace : timeouts.imageRetry;
    if (mayReplace && context.reached(createdAt(pod) + pause)) context.nudge("replace", pod);
    return [awaitedImage(scope, image, container.path, finding.evidence)];
  }
  const lastFailure = failures.at(-1)?.last ?? readinessSince(pod);
  if (context.predates(pod) && lastFailure < context.startedAt) {
    // The image may have been pushed since. A new pod finds out at once, and this one only after its back-off.
    if (mayReplace) context.nudge("replace", pod);
    return [{ ...finding, hint: true, finalAt: context.startedAt + timeouts.longestBackOff }];
  }
  if (error.mayHeal && pulling && pulling.count <= 2)
    return [{ ...finding, finalAt: pulling.last + timeouts.longGrace }];
  if (error.code !== "image-forbidden") return [finding];
  const secret = missingPullSecrets(scope);
  if (!secret) return [];
  // A pull Secret that a Job or a custom object made may have come after this try.
  const makers = all.filter(({ makesUntil }) => makesUntil !== undefined);
  const overtaken =
    !secret.mayBeMade &&
    referencesOf(pod).some(({ through }) => through === "imagePullSecret") &&
    makers.some((maker) => maker !== subject && maker.done && maker.since >= lastFailure);
  if (overtaken && mayReplace) context.nudge("replace", pod);
  return [{ ...finding, ...secret, ...(overtaken && { finalAt: lastFailure + timeouts.longestBackOff }) }];
};
