import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { isCustom } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import type { InventoryEntry } from "@/lib/stack/inventory";
import type { EnvironmentRecord } from "@/lib/store/record";

const MOST_OWNERS = 5;

function isLabelledForAnother({ id, name }: EnvironmentRecord, { metadata: { labels = {} } }: KubeObject): boolean {
  return (labels[labelKeys.id] ?? id) !== id || (labels[labelKeys.environment] ?? name) !== name;
}

async function rootOf(
  cluster: Cluster,
  record: EnvironmentRecord,
  object: KubeObject,
  depth = 0,
): Promise<InventoryEntry | undefined> {
  if (depth > MOST_OWNERS || isLabelledForAnother(record, object)) return undefined;
  const { uid, namespace, labels, ownerReferences = [] } = object.metadata;
  const own = record.inventory.filter(({ patch }) => !patch);
  const entry = own.find((each) => keyOf(each) === keyOf(refOf(object)));
  // While a deploy applies, the inventory does not have the new UIDs yet.
  if (entry && (entry.uid === uid || labels?.[labelKeys.id] === record.id)) return entry;
  const owner = ownerReferences.find(({ controller }) => controller) ?? ownerReferences[0];
  if (!owner) return undefined;
  const known = own.find((each) => each.uid === owner.uid);
  if (known) return known;
  const { apiVersion, kind, name } = owner;
  const live = await cluster.get({ apiVersion, kind, name, namespace }).catch(unless(403));
  return live?.metadata.uid === owner.uid ? rootOf(cluster, record, live, depth + 1) : undefined;
}

/**
 * The object of the inventory that made a pod, if the pod is the environment's own. Anybody can write a label, so its
 * owners must lead there by UID. That is not enough either, since a ReplicaSet adopts any bare pod that it selects.
 */
export async function makerOf(
  cluster: Cluster,
  record: EnvironmentRecord,
  pod: KubeObject,
): Promise<InventoryEntry | undefined> {
  const root = await rootOf(cluster, record, pod);
  if (!root || pod.metadata.labels?.[labelKeys.environment] === record.name) return root;
  // An operator's pods have no label of Offshoot's, nor have those from before an adoption.
  return isCustom(root) || root.adopted ? root : undefined;
}
