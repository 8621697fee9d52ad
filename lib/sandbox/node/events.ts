import { unless } from "@/lib/kube/errors";
import { refOf } from "@/lib/kube/object";
import type { NodeContext } from "./controller";
import { kubeTimestamp, type SimulatedPod, type PodEvent } from "./pod";

interface Series {
  name: string;
  count: number;
  first: number;
  last: number;
}

/** A kubelet retries a stuck pod about this often, so its events repeat no faster. */
const REPEAT_MS = 10_000;
/** After this many, a kubelet's own filter lets one through every five minutes. */
const BURST = 25;

/** Writes pods' events as a kubelet does: one object for each message, with a count. */
export class EventRecorder {
  private readonly series = new Map<string | undefined, Map<string, Series>>();
  private made = 0n;

  constructor(private readonly context: NodeContext) {}

  /** The time in nanoseconds, as Kubernetes' own recorders write it, so that all names sort as the events happened. */
  private nextSuffix(): string {
    return (BigInt(Date.now()) * 1_000_000n + (this.made++ % 1_000_000n)).toString(16);
  }

  forget(pod: SimulatedPod): void {
    this.series.delete(pod.metadata.uid);
  }

  async record(pod: SimulatedPod, { container, ...event }: PodEvent, now: number): Promise<void> {
    const { name, namespace, uid } = pod.metadata;
    const ofPod = this.series.get(uid) ?? new Map<string, Series>();
    const key = `${container}/${event.reason}/${event.message}`;
    const before = ofPod.get(key);
    if (before && now - before.last < (before.count < BURST ? REPEAT_MS : 300_000)) return;
    const series = {
      name: before?.name ?? `${name.slice(0, 200).replace(/[.-]+$/, "")}.${this.nextSuffix()}`,
      count: (before?.count ?? 0) + 1,
      first: before?.first ?? now,
      last: now,
    };
    this.series.set(uid, ofPod.set(key, series));

    const list = pod.spec.containers.some((spec) => spec.name === container) ? "containers" : "initContainers";
    const object = {
      apiVersion: "v1",
      kind: "Event",
      metadata: { name: series.name, namespace },
      involvedObject: { ...refOf(pod), uid, fieldPath: container && `spec.${list}{${container}}` },
      ...event,
      count: series.count,
      firstTimestamp: kubeTimestamp(series.first),
      lastTimestamp: kubeTimestamp(now),
      source: { component: "kubelet", host: this.context.name },
      reportingComponent: "kubelet",
      reportingInstance: this.context.name,
    };
    // A namespace that is being deleted takes no new events.
    const { cluster } = this.context;
    const options = { manager: "kubelet" };
    await (before ? cluster.apply(object, options) : cluster.create(object, options)).catch(unless(403, 404));
  }
}
