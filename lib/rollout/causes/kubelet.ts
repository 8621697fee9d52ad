import { isSetUp, readinessSince } from "@/lib/rollout/container";
import { quoted, timeouts } from "@/lib/rollout/finding";
import { conditionOf, wordsOf } from "@/lib/rollout/shapes";
import { isAboutAnInput } from "./inputs";
import { stuckWaiting, type ContainerScope, type PodScope, type CauseRule } from "./scope";

const usualWaits = [
  "ContainerCreating",
  "PodInitializing",
  "CrashLoopBackOff",
  "RunContainerError",
  "PostStartHookError",
];

/** The kubelet cannot make the container. */
export const notCreated: CauseRule<ContainerScope> = (scope) => {
  const { context, pod, container } = scope;
  const waiting = container.status.state?.waiting;
  if (!waiting?.reason || usualWaits.includes(waiting.reason)) return undefined;
  const said = waiting.message ?? "";
  if (/runAsNonRoot|non-root policy/.test(said)) {
    const cause = said.includes("non-numeric")
      ? "it must not run as root, and its image names a user without a number to prove that."
      : "it would run as root, which its securityContext forbids.";
    const fix = "Set securityContext.runAsUser to a number other than 0, or give the image a numeric USER.";
    return [stuckWaiting(scope, "runs-as-root", cause, fix, "securityContext")];
  }
  if (said.includes("no command specified")) {
    const cause = "neither its image nor its manifest has a command.";
    return [stuckWaiting(scope, "bad-command", cause, "Set `command`.", "image")];
  }
  const fix = "Correct what the kubelet names, and deploy again.";
  const finalAt = context.after(timeouts.grace, readinessSince(pod));
  return [{ ...stuckWaiting(scope, "start-failed", quoted(said || waiting.reason), fix, "image"), finalAt }];
};

const setUp: Record<string, { code: string; cause: string; fix: string }> = {
  FailedMount: {
    code: "mount-failed",
    cause: "a volume cannot be mounted",
    fix: "Correct the volume that the kubelet names.",
  },
  FailedAttachVolume: {
    code: "mount-failed",
    cause: "a volume cannot be attached to its node",
    fix: "If another pod still has the volume, use the Recreate strategy. Otherwise check the storage driver.",
  },
  FailedCreatePodSandBox: {
    code: "sandbox-failed",
    cause: "its node cannot set up the pod",
    fix: "Check the pod's runtimeClassName and sysctls. Otherwise the node's network or runtime is at fault: tell the cluster's administrator.",
  },
};

/** The pod has a node, and its last event is a warning from before any container was made. */
export const notSetUp: CauseRule<PodScope> = ({ context, pod, subject }) => {
  if (isSetUp(pod)) return undefined;
  const events = context
    .eventsOf(pod)
    .filter(({ reason, message }) => !/Schedul|DNS|ImagePullSecret/.test(reason) && !isAboutAnInput(message));
  const last = events.at(-1);
  if (!last?.warning || last.container) return undefined;
  const known = setUp[last.reason];
  const first = events.find(({ reason }) => reason === last.reason) ?? last;
  // Moving a disk between nodes takes minutes, and a warning that is not repeated may be over.
  const slow = last.reason === "FailedAttachVolume" || last.message.includes("timed out waiting");
  const persists = !slow && last.last >= Math.max(context.startedAt, first.first + 10_000);
  return [
    {
      code: known?.code ?? "start-failed",
      message: `${subject.tracked.name} cannot start${known ? `, because ${known.cause}` : ""}: ${quoted(last.message)}`,
      cannotStart: true,
      evidence: [wordsOf(last)],
      fix: known?.fix ?? "Correct what the kubelet names, and deploy again.",
      path: known?.code === "mount-failed" ? ["spec", "volumes"] : undefined,
      finalAt: persists ? context.after(timeouts.grace, first.first) : undefined,
      hint: last.count === 1 && last === first,
    },
  ];
};

/** The kubelet says that the containers are ready, and yet the pod is not. */
export const heldUnready: CauseRule<PodScope> = ({ pod, subject }) => {
  const ready = conditionOf(pod, "Ready", "False");
  if (!ready || !conditionOf(pod, "ContainersReady", "True")) return undefined;
  const gated = ready.reason === "ReadinessGatesNotReady";
  return [
    {
      code: gated ? "readiness-gate" : "node-lost",
      message: `${subject.tracked.name} is not ready: ${gated ? "a readiness gate holds it" : `its node ${pod.spec?.nodeName} has stopped answering`}.`,
      evidence: [wordsOf(ready) || undefined],
      fix: gated
        ? "Check the controller that sets the gate's condition, or remove readinessGates."
        : "The cluster moves the pod after a few minutes. Check the node with `kubectl describe node`.",
      hint: true,
    },
  ];
};
