import type { KubeObject } from "@/lib/kube/object";
import { numberAt, textAt } from "@/lib/kube/path";
import type { TimelineEntry } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import { createdAt, timeOf } from "./shapes";

export interface ClusterEvent {
  id: string;
  about: { kind: string; name: string; namespace?: string; uid: string };
  container?: string;
  warning: boolean;
  reason: string;
  message: string;
  count: number;
  first: number;
  last: number;
}

/** The kubelet writes timestamps and a count, and the scheduler an event time and a series. */
function readEvent(event: KubeObject): ClusterEvent {
  const text = (...path: string[]): string => textAt(event, path) ?? "";
  const first = timeOf(event.firstTimestamp) || timeOf(event.eventTime) || createdAt(event);
  return {
    id: event.metadata.uid ?? event.metadata.name,
    about: {
      kind: text("involvedObject", "kind"),
      name: text("involvedObject", "name"),
      namespace: text("involvedObject", "namespace") || undefined,
      uid: text("involvedObject", "uid"),
    },
    container: /\{(.+)\}/.exec(text("involvedObject", "fieldPath"))?.[1],
    warning: event.type === "Warning",
    reason: text("reason"),
    message: text("message")
      .replace(/^\(combined from similar events\): /, "")
      .trim(),
    count: numberAt(event, ["series", "count"]) ?? numberAt(event, ["count"]) ?? 1,
    first,
    last: Math.max(first, timeOf(event.lastTimestamp), timeOf(text("series", "lastObservedTime"))),
  };
}

/** Parsed events are cached, since a rollout is assessed many times a second with nearly the same events. */
const known = new WeakMap<KubeObject, { event: ClusterEvent; made: string }>();

const secondOf = ({ last }: ClusterEvent): number => Math.floor(last / 1000);

/** Oldest first. Most times are in whole seconds, so within one the name decides: it ends in the nanosecond of its making. */
export function readEvents(events: readonly KubeObject[]): ClusterEvent[] {
  return events
    .map((raw) => {
      const read = known.get(raw) ?? { event: readEvent(raw), made: raw.metadata.name.split(".").at(-1) ?? "" };
      known.set(raw, read);
      return read;
    })
    .sort((a, b) => secondOf(a.event) - secondOf(b.event) || (a.made < b.made ? -1 : 1))
    .map(({ event }) => event);
}

/** Whether an event is about a pod that this ReplicaSet, StatefulSet, DaemonSet or Job made, which may be gone. */
export function isAboutPodOf({ about }: ClusterEvent, owner: KubeObject): boolean {
  if (about.kind !== "Pod" || about.namespace !== owner.metadata.namespace) return false;
  const prefix = `${owner.metadata.name}-`.slice(0, 58);
  const suffix = owner.kind === "StatefulSet" ? /^\d+$/ : /^(\d+-)?[bcdfghjklmnpqrstvwxz24-9]{5}$/;
  return about.name.startsWith(prefix) && suffix.test(about.name.slice(prefix.length));
}

const MAX_ENTRIES = 200;
const makesPods = new Set(["ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"]);

/** The newest events about these objects and the pods that they have had, oldest first. */
export function timeline(events: readonly KubeObject[], objects: readonly KubeObject[]): TimelineEntry[] {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const owners = objects.filter(({ kind }) => makesPods.has(kind));
  const isOurs = (event: ClusterEvent): boolean =>
    uids.has(event.about.uid) || owners.some((owner) => isAboutPodOf(event, owner) && event.first >= createdAt(owner));
  return readEvents(events)
    .filter(isOurs)
    .slice(-MAX_ENTRIES)
    .map(({ id, last, warning, about, reason, message, count }) => ({
      id,
      time: new Date(last).toISOString(),
      type: warning ? "warning" : "normal",
      object: objectLabel(about),
      reason,
      message,
      count,
    }));
}
