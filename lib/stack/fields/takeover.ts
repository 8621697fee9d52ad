import type { Cluster } from "@/lib/kube/cluster";
import { FIELD_MANAGER, labelKeys } from "@/lib/kube/labels";
import { refOf, type KubeObject, type ManagedFieldsEntry } from "@/lib/kube/object";
import { retryOnConflict } from "@/lib/stack/concurrency";
import { converge } from "./converge";
import { childKeys, has, membersOf, ownedBy, setOf, type Member } from "./field-set";
import { entriesOf, isByHand, isOurEntry, patcherOf } from "./managers";

/** The object's `managedFields` once these fields are ours. Controllers keep their share of any. */
function reassigned(object: KubeObject, taken: readonly Member[]): [ManagedFieldsEntry, ...ManagedFieldsEntry[]] {
  const entries = entriesOf(object);
  const takenSet = setOf(taken);
  const others = entries
    .filter((entry) => !isOurEntry(entry))
    .map((entry) =>
      isByHand(entry) || patcherOf(entry)
        ? { ...entry, fieldsV1: setOf(membersOf(entry.fieldsV1).filter((member) => !has(takenSet, member))) }
        : entry,
    );
  const ours: ManagedFieldsEntry = {
    manager: FIELD_MANAGER,
    operation: "Apply",
    apiVersion: object.apiVersion,
    time: entries.find(isOurEntry)?.time,
    fieldsType: "FieldsV1",
    fieldsV1: setOf([...ownedBy(entries.filter(isOurEntry)), ...taken]),
  };
  return [ours, ...others.filter((entry) => childKeys(entry.fieldsV1).length > 0)];
}

/** Asks the server, by a dry-run PUT, what applying `body` gives once these fields are ours. */
export function previewTakeover(
  cluster: Cluster,
  base: KubeObject,
  body: KubeObject,
  taken: readonly Member[],
): Promise<KubeObject> {
  const [ours, ...others] = reassigned(base, taken);
  const target = converge(base, body, { ours: ours.fieldsV1, theirs: setOf(ownedBy(others)) }) as KubeObject;
  return cluster.update({ ...target, metadata: { ...target.metadata, managedFields: undefined } }, { dryRun: true });
}

/** Makes these fields ours, so that the next apply removes those of them that it does not set. */
export async function takeOver(cluster: Cluster, previewed: KubeObject, taken: readonly Member[]): Promise<void> {
  await retryOnConflict(cluster, previewed, async (live) => {
    // The apply that follows reports an object that has gone, been replaced or got another owner.
    if (live.metadata.labels?.[labelKeys.id] !== previewed.metadata.labels?.[labelKeys.id]) return;
    const metadata = { resourceVersion: live.metadata.resourceVersion, managedFields: reassigned(live, taken) };
    await cluster.patch(refOf(live), "merge", { metadata });
  });
}
