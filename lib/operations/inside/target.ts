import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { mapAt, textAt } from "@/lib/kube/path";
import { POD } from "@/lib/live/kind-informers";
import { refuse } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { parseObjectName } from "@/lib/model/object-name";
import { enumerate } from "@/lib/model/text";
import type { Context } from "@/lib/operations/context";
import { readInventoried } from "@/lib/operations/inventory";
import { isReady } from "@/lib/rollout/container";
import { createdAt, isPod, type Pod } from "@/lib/rollout/shapes";
import { NODE_NAME } from "@/lib/sandbox/node/pod";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { EnvironmentRecord } from "@/lib/store/record";
import { makerOf } from "./own-pods";

export interface PodTarget {
  /** Such as `Deployment/web`. */
  label: string;
  /** The best of its own pods that have not ended, if it has one. */
  pod: Pod | undefined;
  service?: KubeObject;
}

const isService = ({ apiVersion, kind }: InventoryEntry): boolean => apiVersion === "v1" && kind === "Service";

function targetsOf({ inventory }: EnvironmentRecord): InventoryEntry[] {
  return inventory.filter((entry) => !entry.patch && (isService(entry) || traitsOf(entry).stage === "workloads"));
}

function noSuchTarget(record: EnvironmentRecord, text: string, count: "no" | "more than one"): never {
  const labels = targetsOf(record).map(objectLabel);
  return refuse(
    count === "no" ? "not-found" : "invalid",
    "unknown-workload",
    `${record.name} has ${count} workload, Service or pod of its own named ${JSON.stringify(text)}.`,
    labels.length > 0 ? `Name one of ${enumerate(labels, 20)}.` : "It has no workloads. Deploy some first.",
  );
}

/** Those that stay, then the ready ones, then the newest. A StatefulSet's first is usually its primary. */
function byPreference(a: Pod, b: Pod): number {
  const rank = (pod: Pod): number =>
    (pod.metadata.deletionTimestamp ? 4 : 0) + (isReady(pod) ? 0 : pod.status?.phase === "Running" ? 1 : 2);
  const ordinal = ({ metadata }: Pod): number => Number(metadata.labels?.["apps.kubernetes.io/pod-index"] ?? 0);
  return rank(a) - rank(b) || ordinal(a) - ordinal(b) || createdAt(b) - createdAt(a);
}

const hasEnded = (pod: Pod): boolean => /^(Succeeded|Failed)$/.test(pod.status?.phase ?? "");

async function podBehind(context: Context, record: EnvironmentRecord, entry: InventoryEntry): Promise<PodTarget> {
  const object = await readInventoried(context, record, entry);
  const service = isService(entry) ? object : undefined;
  const target = { label: objectLabel(entry), service, pod: undefined };
  const selector = Object.entries(
    mapAt(object, service ? ["spec", "selector"] : ["spec", "selector", "matchLabels"]) ?? {},
  );
  if (service && selector.length === 0) {
    const message = `${target.label} has no selector, so it has no pods of ${record.name}.`;
    refuse("invalid", "no-selector", message, "Name a workload instead.");
  }
  const labelSelector = selector.map(([key, value]) => `${key}=${String(value)}`).join(",");
  const listed = isPod(object)
    ? [object]
    : await context.cluster.list(POD, { namespace: entry.namespace, labelSelector });
  for (const pod of listed.filter(isPod).sort(byPreference)) {
    const maker = hasEnded(pod) ? undefined : await makerOf(context.cluster, record, pod);
    if (maker && (service || keyOf(maker) === keyOf(entry))) return { ...target, pod };
  }
  return target;
}

async function podNamed(context: Context, record: EnvironmentRecord, name: string): Promise<PodTarget | undefined> {
  if (!/^[a-z0-9][-a-z0-9.]*$/.test(name)) return undefined;
  for (const namespace of new Set(targetsOf(record).map((entry) => entry.namespace ?? record.namespace))) {
    const pod = await context.cluster.get({ ...POD, namespace, name });
    if (pod && isPod(pod) && (await makerOf(context.cluster, record, pod)))
      return { label: `Pod/${name}`, pod: hasEnded(pod) ? undefined : pod };
  }
  return undefined;
}

/** Finds what `web`, `deployment/web`, `service/web` or a pod's name stands for. `prefer` decides for a bare name. */
export async function findPodTarget(
  context: Context,
  record: EnvironmentRecord,
  text: string,
  prefer: "workload" | "service",
): Promise<PodTarget> {
  const { kind, name } = parseObjectName(text);
  const named = targetsOf(record).filter((each) => each.name === name && (!kind || each.kind.toLowerCase() === kind));
  const preferred = named.filter((entry) => isService(entry) === (prefer === "service"));
  const [entry, other] = preferred.length > 0 ? preferred : named;
  if (other) noSuchTarget(record, text, "more than one");
  if (entry) return podBehind(context, record, entry);
  const found = !kind || kind === "pod" ? await podNamed(context, record, name) : undefined;
  return found ?? noSuchTarget(record, text, "no");
}

export function requirePod({ name }: EnvironmentRecord, { label, pod }: PodTarget): Pod {
  if (!pod || !textAt(pod, ["spec", "nodeName"])) {
    const message = `${label} has no running pod that belongs to ${name}.`;
    refuse("conflict", "no-running-pod", message, `See why with \`offshoot status ${name}\`.`);
  }
  if (textAt(pod, ["spec", "nodeName"]) === NODE_NAME) {
    const message = `The pod ${pod.metadata.name} is simulated, as all are in the demo. No program runs in it, and no port is open.`;
    refuse("conflict", "simulated-pod", message, "Try this on a real cluster.");
  }
  return pod;
}
