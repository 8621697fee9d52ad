import { labelOf, type KubeObject } from "@/lib/kube/object";
import { containersOf } from "@/lib/kube/pod-spec";
import type { Workload } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import type { Assessment } from "./assessment";
import { containersIn, isReady, lastExit, runningSince, startOfRun, type PodContainer } from "./container";
import { timeouts } from "./finding";
import { isPod, type Pod } from "./shapes";

/** A rollout that a chart's post hooks wait for. */
export interface BeforeHooks {
  found: Assessment;
  /** Its live objects, and the manifests that they are from. */
  objects: readonly KubeObject[];
  manifests: readonly KubeObject[];
  now: number;
  /** When a workload last became ready, or the wait began. */
  since: number;
}

/** Problems about a missing object, which a hook may be about to create. */
const missingInput = /^missing-(secret|configmap|key)$/;
/** Words in an init container's name, image or command that suggest that it waits for something. */
const waitingWords = /wait|until|while|poll|retry|check/i;

function isStuck(container: PodContainer, workload: string, { manifests, now, since }: BeforeHooks): boolean {
  const exit = lastExit(container);
  if (exit && exit.exitCode !== 0 && startOfRun(exit) >= since) return true;
  const started = container.role === "init" && runningSince(container);
  if (!started) return false;
  const written = manifests.filter((manifest) => labelOf(manifest) === workload).flatMap(containersOf);
  const { name, image, command, args } = written.find(({ spec }) => spec.name === container.name)?.spec ?? {};
  const saysSo = waitingWords.test(JSON.stringify([name, image, command, args]));
  return now - Math.max(started, since) >= (saysSo ? timeouts.initWaits : timeouts.longGrace);
}

function isWaiting(workload: Workload, rollout: BeforeHooks): boolean {
  const label = objectLabel(workload);
  if (rollout.found.problems.some(({ object, code }) => object === label && missingInput.test(code))) return true;
  const names = new Set(rollout.found.pods.filter((pod) => pod.workload === label).map(({ name }) => name));
  return rollout.objects
    .filter((object): object is Pod => isPod(object) && names.has(object.metadata.name))
    .filter((pod) => !isReady(pod) && !pod.metadata.deletionTimestamp)
    .some((pod) => containersIn(pod).some((container) => isStuck(container, label, rollout)));
}

/**
 * Whether post hooks should start although the rest is not ready. They `start` if all that is not ready is visibly
 * waiting for something: it lacks an input, crashes, or stays in an init container. They are `moot` if anything else has
 * failed.
 */
export function postHooksAt(rollout: BeforeHooks): "start" | "wait" | "moot" {
  const unready = rollout.found.workloads.filter(({ state }) => state !== "ready");
  const others = unready.filter((workload) => !isWaiting(workload, rollout));
  if (others.some(({ state }) => state === "failed")) return "moot";
  // A claim may be bound only when its pod is scheduled.
  return others.length < unready.length && others.every(({ kind }) => kind === "PersistentVolumeClaim")
    ? "start"
    : "wait";
}
