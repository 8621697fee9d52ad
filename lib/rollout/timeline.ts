import type { KubeObject } from "@/lib/kube/object";
import type { TimelineEntry } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/plan";
import { isAboutPodOf, readEvents, type ClusterEvent } from "./event";
import { createdAt } from "./shapes";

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
