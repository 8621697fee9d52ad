import type { Condition } from "@/lib/kube/object";
import { advanceContainer, ended, isOver, notStarted, retryLater, type PodSync } from "./container";
import { volumeFaults } from "./inputs";
import { kubeTimestamp, statusesOf, type Inputs } from "./pod";
import type { SimulatedContainer, SimulatedContainerStatus, SimulatedPod, PodEvent, PodStatus } from "./pod";

export interface Advance {
  status: PodStatus;
  events: PodEvent[];
  /** When time alone may change the pod. Infinity if it never will. */
  wakeAt: number;
}

interface Container {
  spec: SimulatedContainer;
  status: SimulatedContainerStatus;
}

const isSidecar = ({ spec }: Container): boolean => spec.restartPolicy === "Always";
const letsNextStart = (init: Container): boolean =>
  isSidecar(init) ? init.status.started : init.status.state.terminated?.exitCode === 0;
const namesOf = (containers: Container[]): string => `[${containers.map(({ spec }) => spec.name).join(" ")}]`;

function phaseOf(pod: SimulatedPod, inits: Container[], mains: Container[]): PodStatus["phase"] {
  const over = ({ spec, status }: Container): boolean => isOver(pod, spec, status);
  const succeeded = ({ status }: Container): boolean => status.state.terminated?.exitCode === 0;
  if (pod.metadata.deletionTimestamp || mains.every(over)) return mains.every(succeeded) ? "Succeeded" : "Failed";
  if (inits.some((init) => over(init) && !succeeded(init))) return "Failed";
  return mains.every(({ status }) => status.containerID) ? "Running" : "Pending";
}

function conditionsOf(
  pod: SimulatedPod,
  phase: PodStatus["phase"],
  inits: Container[],
  mains: Container[],
): Condition[] {
  const yes = { status: "True" };
  const no = (reason: string, message?: string): Omit<Condition, "type"> => ({ status: "False", reason, message });
  const incomplete = mains.some(({ status }) => status.containerID) ? [] : inits.filter((init) => !letsNextStart(init));
  const initialized = incomplete.length
    ? no("ContainersNotInitialized", `containers with incomplete status: ${namesOf(incomplete)}`)
    : { ...yes, reason: phase === "Succeeded" ? "PodCompleted" : undefined };

  const unready = [...inits.filter(isSidecar), ...mains].filter(({ status }) => !status.ready);
  const finished = { Succeeded: no("PodCompleted"), Failed: no("PodFailed"), Pending: undefined, Running: undefined };
  const ready =
    finished[phase ?? "Pending"] ??
    (unready.length ? no("ContainersNotReady", `containers with unready status: ${namesOf(unready)}`) : yes);
  return [
    { type: "Initialized", ...initialized },
    { type: "Ready", ...ready },
    { type: "ContainersReady", ...ready },
  ];
}

/** Keeps the conditions that others wrote, and the time of each that has not changed. */
function mergeConditions(before: Condition[], ours: Condition[], now: number): Condition[] {
  const timed = ours.map((condition) => {
    const same = before.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? kubeTimestamp(now) };
  });
  return [...timed, ...before.filter(({ type }) => !ours.some((condition) => condition.type === type))];
}

function stopAll(sync: PodSync, containers: Container[]): void {
  for (const container of containers.filter(({ status }) => status.state.running)) {
    const { name } = container.spec;
    sync.events.push({ type: "Normal", reason: "Killing", message: `Stopping container ${name}`, container: name });
    // A server ends cleanly. Work that is cut short has not succeeded.
    const serves = isSidecar(container) || (sync.pod.spec.restartPolicy ?? "Always") === "Always";
    container.status = ended(container.status, sync.now, serves ? 0 : 143, serves ? "Completed" : "Error");
  }
}

function runInOrder(sync: PodSync, inits: Container[], mains: Container[]): void {
  for (const container of [...inits, ...mains]) {
    container.status = advanceContainer(sync, container.spec, container.status);
    if (inits.includes(container) && !letsNextStart(container)) return;
  }
}

/** What a kubelet would report next. It depends only on the pod's own status, so a restart of the node loses nothing. */
export function advance(pod: SimulatedPod, inputs: Inputs, now: number, newAddress: () => string): Advance {
  const sync: PodSync = { pod, inputs, now, events: [], wakeAt: Infinity };
  const reason = pod.spec.initContainers?.length ? "PodInitializing" : "ContainerCreating";
  const withStatus = (spec: SimulatedContainer): Container => ({
    spec,
    status: statusesOf(pod.status).find(({ name }) => name === spec.name) ?? notStarted(spec, reason),
  });
  const inits = (pod.spec.initContainers ?? []).map(withStatus);
  const mains = pod.spec.containers.map(withStatus);

  // A pod gets its address once its volumes are mounted.
  let { podIP } = pod.status;
  if (!pod.metadata.deletionTimestamp) {
    const faults = podIP ? [] : volumeFaults(inputs);
    for (const message of faults) sync.events.push({ type: "Warning", reason: "FailedMount", message });
    if (faults.length > 0) retryLater(sync);
    else podIP ??= newAddress();
    if (podIP) runInOrder(sync, inits, mains);
  }
  const lives = !pod.metadata.deletionTimestamp && /Pending|Running/.test(phaseOf(pod, inits, mains) ?? "");
  if (!lives) stopAll(sync, [...mains, ...inits]);

  const phase = phaseOf(pod, inits, mains);
  const sandbox = { type: "PodReadyToStartContainers", status: podIP && lives ? "True" : "False" };
  const conditions = [sandbox, ...conditionsOf(pod, phase, inits, mains)];
  const status: PodStatus = {
    ...pod.status,
    phase,
    conditions: mergeConditions(pod.status.conditions ?? [], conditions, now),
    startTime: pod.status.startTime ?? kubeTimestamp(now),
    hostIP: "127.0.0.1",
    ...(podIP && { podIP, podIPs: [{ ip: podIP }] }),
    ...(inits.length > 0 && { initContainerStatuses: inits.map((init) => init.status) }),
    containerStatuses: mains.map((main) => main.status),
  };
  return { status, events: sync.events, wakeAt: lives ? sync.wakeAt : Infinity };
}
