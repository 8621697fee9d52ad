import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, numberAt, textAt } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import type { View } from "@/lib/live/live-index";
import { OffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { LogQuery } from "@/lib/model/stream";
import { enumerate } from "@/lib/model/text";

/** One container of one pod. */
export interface LogTarget {
  key: string;
  namespace: string;
  pod: string;
  container: string;
  /** Changes when the container starts or ends. */
  run: string;
  running: boolean;
  /** The container has run, so it has a log. */
  started: boolean;
  restarted: boolean;
  /** Why it is not running. */
  waiting: string;
}

export function targetsOfPod(pod: KubeObject): LogTarget[] {
  const statuses = ["initContainerStatuses", "containerStatuses"].flatMap((list) => itemsAt(pod, ["status", list]));
  return containersOf(pod).map(({ name: container }) => {
    const status = statuses.find(({ name }) => name === container);
    const running = mapAt(status, ["state", "running"]) !== undefined;
    const ended = mapAt(status, ["state", "terminated"]) !== undefined;
    const restarted = mapAt(status, ["lastState", "terminated"]) !== undefined;
    return {
      key: `${pod.metadata.uid}/${container}`,
      namespace: pod.metadata.namespace ?? "",
      pod: pod.metadata.name,
      container,
      run: [numberAt(status, ["restartCount"]), running, ended, restarted].join(),
      running,
      started: running || ended || restarted,
      restarted,
      waiting: textAt(status, ["state", "waiting", "reason"]) ?? textAt(pod, ["status", "phase"]) ?? "Pending",
    };
  });
}

/** `Deployment/web`, in any case as kubectl takes it, or just `web`. */
function isWorkload(label: string, asked: string): boolean {
  return (asked.includes("/") ? label : label.slice(label.indexOf("/") + 1)).toLowerCase() === asked.toLowerCase();
}

/** A CronJob names each of its Jobs after the minute that it was due. */
function isMadeBy(label: string, asked: string): boolean {
  return isWorkload(label, asked) || isWorkload(label.replace(/^Job\/(.+)-\d{8,}$/, "CronJob/$1"), asked);
}

export function targetsOf(view: View | undefined, { workload, pod, container }: LogQuery): LogTarget[] {
  const chosen = (view?.assessment?.pods ?? [])
    .filter((summary) => !pod || summary.name === pod)
    .filter((summary) => !workload || isMadeBy(summary.workload ?? `Pod/${summary.name}`, workload))
    .map(({ namespace, name }) => `${namespace}/${name}`);
  return (view?.objects ?? [])
    .filter(({ kind, metadata }) => kind === "Pod" && chosen.includes(`${metadata.namespace}/${metadata.name}`))
    .sort((one, other) => (one.metadata.name < other.metadata.name ? -1 : 1))
    .flatMap(targetsOfPod)
    .filter((target) => !container || target.container === container);
}

/** Throws if the query names what the environment does not have. A workload may have no pods yet. */
export function checkQuery(view: View, query: LogQuery, workloads: readonly { kind: string; name: string }[]): void {
  const refuse = (what: "workload" | "pod" | "container", choices: string[]): never => {
    const known = [...new Set(choices)].sort();
    throw new OffshootError({
      class: "not-found",
      code: `no-such-${what}`,
      message: `${view.head.name} has no ${what} ${JSON.stringify(query[what])}${what === "workload" || !query.workload ? "" : ` in ${query.workload}`}.`,
      fix: known.length > 0 ? `Choose among ${enumerate(known, 12)}.` : `It has no ${what}s at the moment.`,
    });
  };
  const { workload, pod, container } = query;
  const labels = [...workloads.map(objectLabel), ...(view.assessment?.pods ?? []).flatMap((p) => p.workload ?? [])];
  if (workload && !labels.some((label) => isWorkload(label, workload))) refuse("workload", labels);
  const pods = targetsOf(view, { workload }).map((target) => target.pod);
  if (pod && !pods.includes(pod)) refuse("pod", pods);
  const containers = targetsOf(view, { workload, pod }).map((target) => target.container);
  if (container && containers.length > 0 && !containers.includes(container)) refuse("container", containers);
}
