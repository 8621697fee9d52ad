import { labelOf, type KubeObject } from "@/lib/kube/object";
import type { PodSummary } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import { containersIn, isReady, type PodContainer } from "./container";
import { conditionOf, createdAt, isPod, type Pod } from "./shapes";

function stopped({ status }: PodContainer): string | undefined {
  const { waiting, terminated } = status.state ?? {};
  return waiting?.reason ?? (terminated && (terminated.reason ?? `ExitCode:${terminated.exitCode}`));
}

function stateOf(pod: Pod): string {
  if (pod.metadata.deletionTimestamp) return "Terminating";
  if (pod.status?.reason) return pod.status.reason;
  const containers = containersIn(pod);
  const main = containers.filter(({ role }) => role === "main");
  const first = containers.filter(({ role }) => role !== "main");
  const done = first.findIndex(({ role, status }) =>
    role === "sidecar" ? !status.state?.running : status.state?.terminated?.exitCode !== 0,
  );
  const current = first[done];
  if (current && conditionOf(pod, "Initialized", "False")) {
    const reason = stopped(current);
    return `Init:${reason && reason !== "PodInitializing" ? reason : `${done}/${first.length}`}`;
  }
  const reasons = main.flatMap((container) => stopped(container) ?? []);
  const completed = reasons.length === main.length ? reasons[0] : undefined;
  return reasons.find((reason) => reason !== "Completed") ?? completed ?? pod.status?.phase ?? "Pending";
}

/** Made on first use. `localeCompare` with options makes one for each comparison. */
let byNumber: Intl.Collator | undefined;

/** Every pod, those of earlier revisions too, by name. */
export function summarisePods(objects: readonly KubeObject[]): PodSummary[] {
  const replicaSets = new Map(
    objects.filter(({ kind }) => kind === "ReplicaSet").map((set) => [set.metadata.uid, set]),
  );
  const workloadOf = (pod: Pod): string => {
    const owner = pod.metadata.ownerReferences?.[0];
    return owner ? objectLabel(replicaSets.get(owner.uid)?.metadata.ownerReferences?.[0] ?? owner) : labelOf(pod);
  };
  return objects
    .filter(isPod)
    .map((pod) => ({
      name: pod.metadata.name,
      namespace: pod.metadata.namespace ?? "",
      workload: workloadOf(pod),
      state: stateOf(pod),
      ready: isReady(pod),
      restarts: containersIn(pod).reduce((sum, { status }) => sum + (status.restartCount ?? 0), 0),
      containers: containersIn(pod).map(({ name }) => name),
      running: containersIn(pod)
        .filter(({ status }) => status.state?.running)
        .sort((a, b) => Number(b.role === "main") - Number(a.role === "main"))
        .map(({ name }) => name),
      createdAt: new Date(createdAt(pod)).toISOString(),
    }))
    .sort((a, b) => (byNumber ??= new Intl.Collator("en", { numeric: true })).compare(a.name, b.name));
}
