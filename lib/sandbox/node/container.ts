import { hash } from "node:crypto";
import { variableFault } from "./inputs";
import {
  kubeTimestamp,
  type Inputs,
  type PodEvent,
  type SimulatedContainer,
  type SimulatedContainerStatus,
  type SimulatedPod,
} from "./pod";
import { fullName, isWithheld, nameFault, pullFault } from "./registry";
import { scriptOf } from "./script";

/** One sync of one pod. The rules add the events that they cause, and say when to sync again. */
export interface PodSync {
  pod: SimulatedPod;
  inputs: Inputs;
  now: number;
  events: PodEvent[];
  wakeAt: number;
}

function wake(sync: PodSync, time: number): void {
  sync.wakeAt = Math.min(sync.wakeAt, time);
}

/** Syncs a pod that lacks something again: soon at first, and later every ten seconds as a kubelet does. */
export function retryLater(sync: PodSync): void {
  const waited = sync.now - Date.parse(sync.pod.status.startTime ?? kubeTimestamp(sync.now));
  wake(sync, sync.now + Math.min(Math.max(waited / 20, 1000), 10_000));
}

export function notStarted({ name, image }: SimulatedContainer, reason: string): SimulatedContainerStatus {
  const state = { waiting: { reason } };
  return { name, image, imageID: "", ready: false, started: false, restartCount: 0, state, lastState: {} };
}

function restartPolicyOf(pod: SimulatedPod, spec: SimulatedContainer): string {
  const policy = pod.spec.restartPolicy ?? "Always";
  const isInit = pod.spec.initContainers?.includes(spec);
  return spec.restartPolicy ?? (isInit && policy === "Always" ? "OnFailure" : policy);
}

/** Whether it has ended and will not run again. */
export function isOver(pod: SimulatedPod, spec: SimulatedContainer, { state }: SimulatedContainerStatus): boolean {
  const policy = restartPolicyOf(pod, spec);
  return (
    state.terminated !== undefined && (policy === "Never" || (policy === "OnFailure" && !state.terminated.exitCode))
  );
}

export function ended(
  status: SimulatedContainerStatus,
  now: number,
  exitCode: number,
  reason: string,
): SimulatedContainerStatus {
  const finishedAt = kubeTimestamp(now);
  const startedAt = status.state.running?.startedAt ?? finishedAt;
  const terminated = { exitCode, reason, startedAt, finishedAt, containerID: status.containerID };
  return { ...status, ready: false, started: false, state: { terminated } };
}

/** Pulls the image and fills the variables, and gives what the container waits for if that fails. */
function prepare(
  sync: PodSync,
  spec: SimulatedContainer,
  before?: string,
): SimulatedContainerStatus["state"]["waiting"] {
  const { name: container, image } = spec;
  const note = (reason: string, message: string): number =>
    sync.events.push({ type: "Normal", reason, message, container });
  const warn = (reason: string, message: string): number =>
    sync.events.push({ type: "Warning", reason, message, container });

  const badName = nameFault(image);
  if (badName) {
    warn("InspectFailed", badName);
    warn("Failed", "Error: InvalidImageName");
    return { reason: "InvalidImageName", message: badName };
  }
  const noImage = pullFault(image, sync.inputs);
  if (noImage && spec.imagePullPolicy === "Never") {
    const message = `Container image "${image}" is not present with pull policy of Never`;
    warn("ErrImageNeverPull", message);
    warn("Failed", "Error: ErrImageNeverPull");
    return { reason: "ErrImageNeverPull", message };
  }
  if (noImage && (before === "ErrImagePull" || before === "ImagePullBackOff")) {
    note("BackOff", `Back-off pulling image "${image}"`);
    warn("Failed", "Error: ImagePullBackOff");
    return { reason: "ImagePullBackOff", message: `Back-off pulling image "${image}": ErrImagePull: ${noImage}` };
  }
  const pulls = spec.imagePullPolicy === "Always" || isWithheld(image);
  if (pulls) note("Pulling", `Pulling image "${image}"`);
  if (noImage) {
    warn("Failed", `Failed to pull image "${image}": ${noImage}`);
    warn("Failed", "Error: ErrImagePull");
    return { reason: "ErrImagePull", message: noImage };
  }
  if (pulls) note("Pulled", `Successfully pulled image "${image}" in 0s (0s including waiting). Image size: 0 bytes.`);
  else note("Pulled", `Container image "${image}" already present on machine`);

  const noVariable = variableFault(sync.inputs, sync.pod, container);
  if (noVariable) {
    warn("Failed", `Error: ${noVariable}`);
    return { reason: "CreateContainerConfigError", message: noVariable };
  }
  note("Created", `Created container: ${container}`);
  note("Started", `Started container ${container}`);
  return undefined;
}

function start(sync: PodSync, spec: SimulatedContainer, status: SimulatedContainerStatus): SimulatedContainerStatus {
  const { pod, now } = sync;
  const last = status.state.terminated ?? status.lastState.terminated;
  const lastState = last ? { terminated: last } : {};
  const waiting = prepare(sync, spec, status.state.waiting?.reason);
  if (waiting) {
    retryLater(sync);
    return { ...status, image: spec.image, state: { waiting }, lastState };
  }
  const restartCount = status.restartCount + (last ? 1 : 0);
  const image = fullName(spec.image);
  const running = {
    ...status,
    image,
    imageID: `sha256:${hash("sha256", image)}`,
    containerID: `simulated://${hash("sha256", `${pod.metadata.uid}/${spec.name}/${restartCount}`)}`,
    started: true,
    restartCount,
    state: { running: { startedAt: kubeTimestamp(now) } },
    lastState,
  };
  const crash = scriptOf(pod, spec.name).crash(restartCount);
  if (!crash) return keepRunning(sync, spec, running, Date.parse(running.state.running.startedAt));
  wake(sync, now + 1000);
  return ended(running, now, crash.exitCode, crash.reason);
}

/** A container that is not always restarted is taken for one that does its work and exits. */
function keepRunning(
  sync: PodSync,
  spec: SimulatedContainer,
  status: SimulatedContainerStatus,
  startedAt: number,
): SimulatedContainerStatus {
  const { pod, now } = sync;
  const finishes = restartPolicyOf(pod, spec) !== "Always";
  const isInit = pod.spec.initContainers?.includes(spec) ?? false;
  const usual = (finishes ? !isInit : spec.readinessProbe) ? 1000 : 0;
  const due = startedAt + (scriptOf(pod, spec.name).milliseconds ?? usual);
  if (now < due) {
    wake(sync, due);
    return { ...status, ready: finishes && !isInit };
  }
  return finishes ? { ...ended(status, now, 0, "Completed"), ready: isInit } : { ...status, ready: true };
}

/** Formats seconds as Go writes a duration. */
function formatSeconds(seconds: number): string {
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

/** The first restart is at once. Later ones wait 10 s, and twice as long each time, up to five minutes. */
function restart(sync: PodSync, spec: SimulatedContainer, status: SimulatedContainerStatus): SimulatedContainerStatus {
  const terminated = status.state.terminated ?? status.lastState.terminated;
  if (!terminated || status.restartCount === 0) return start(sync, spec, status);
  const seconds = Math.min(10 * 2 ** (status.restartCount - 1), 300);
  const due = Date.parse(terminated.finishedAt) + seconds * 1000;
  if (sync.now >= due) return start(sync, spec, status);

  wake(sync, due);
  const { name, namespace, uid } = sync.pod.metadata;
  const pod = `${name}_${namespace}(${uid})`;
  const event = `Back-off restarting failed container ${spec.name} in pod ${pod}`;
  sync.events.push({ type: "Warning", reason: "BackOff", message: event, container: spec.name });
  const message = `back-off ${formatSeconds(seconds)} restarting failed container=${spec.name} pod=${pod}`;
  return { ...status, state: { waiting: { reason: "CrashLoopBackOff", message } }, lastState: { terminated } };
}

/** A container's next status. */
export function advanceContainer(
  sync: PodSync,
  spec: SimulatedContainer,
  status: SimulatedContainerStatus,
): SimulatedContainerStatus {
  const { running } = status.state;
  if (running) return keepRunning(sync, spec, status, Date.parse(running.startedAt));
  return isOver(sync.pod, spec, status) ? status : restart(sync, spec, status);
}
