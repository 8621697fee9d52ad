import { isDeepStrictEqual } from "node:util";
import { refOf } from "@/lib/kube/object";
import { Controller, type NodeContext } from "./controller";
import { EventRecorder } from "./events";
import { readInputs } from "./inputs";
import { advance } from "./lifecycle";
import { isFinished, statusesOf, type Inputs, type PodStatus, type SimulatedPod } from "./pod";

const nothing: Inputs = { references: [], data: new Map() };

/** The fields of a pod's status that the node sets. The API server adds empty fields of its own to the rest. */
function ownedFields(status: PodStatus): unknown {
  const conditions = status.conditions?.map(({ type, status, reason, message }) => [type, status, reason, message]);
  return JSON.parse(JSON.stringify([status.phase, status.podIP, conditions, statusesOf(status)]));
}

function mayStartContainer(pod: SimulatedPod): boolean {
  const statuses = statusesOf(pod.status);
  const settled =
    statuses.length > 0 && statuses.every(({ state }) => state.running || state.terminated?.exitCode === 0);
  return !pod.metadata.deletionTimestamp && !settled;
}

/** Runs the pods that the scheduler gives to this node. */
export async function runPods(context: NodeContext): Promise<Controller<SimulatedPod>> {
  const { cluster } = context;
  const recorder = new EventRecorder(context);
  const taken = new Set<string | undefined>();
  const unchangedUntil = new Map<string | undefined, { version?: string; until: number }>();
  let addresses = 0;

  /** From the range that is set aside for benchmarks, so that nothing real has it. */
  function newAddress(): string {
    for (;;) {
      const n = ++addresses % 2 ** 17;
      const address = `198.${18 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}`;
      if (!taken.has(address)) return address;
    }
  }

  async function reconcile(pod: SimulatedPod): Promise<number | undefined> {
    taken.add(pod.status.podIP);
    if (isFinished(pod.status)) {
      const { deletionTimestamp, uid = "" } = pod.metadata;
      if (deletionTimestamp) await cluster.delete(refOf(pod), { uid }, { gracePeriodSeconds: 0 });
      return undefined;
    }
    // The node's own write comes back through the watch at once, and must not advance the pod before it is due.
    const lastWrite = unchangedUntil.get(pod.metadata.uid);
    if (lastWrite && lastWrite.version === pod.metadata.resourceVersion && Date.now() < lastWrite.until)
      return lastWrite.until;

    const inputs = mayStartContainer(pod) ? await readInputs(cluster, pod) : nothing;
    const now = Date.now();
    const { status, events, wakeAt } = advance(pod, inputs, now, newAddress);
    if (!isDeepStrictEqual(ownedFields(status), ownedFields(pod.status))) {
      const written = await cluster.update({ ...pod, status }, { subresource: "status", manager: "kubelet" });
      if (!isFinished(status))
        unchangedUntil.set(pod.metadata.uid, { version: written.metadata.resourceVersion, until: wakeAt });
    }
    for (const event of events) await recorder.record(pod, event, now);
    return wakeAt;
  }

  const pods = new Controller<SimulatedPod>(context, reconcile, (pod) => {
    recorder.forget(pod);
    unchangedUntil.delete(pod.metadata.uid);
    taken.delete(pod.status.podIP);
  });
  await pods.start({ apiVersion: "v1", kind: "Pod" }, { fieldSelector: `spec.nodeName=${context.name}` });
  return pods;
}
