import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { FIELD_MANAGER, labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { entriesOf } from "./fields/managers";
import { Lister } from "./listing";
import { isSystemNamespace, namespaceRef, type Stack } from "./stack";

type Named = Pick<Stack, "name" | "controlNamespace">;

/** Nearly every environment has one of these, so a glance needs no others. */
const USUAL = ["configmaps.", "services.", "persistentvolumeclaims.", "deployments.apps", "statefulsets.apps"];

/** A copy that somebody made of one of our objects has our labels too, but not our field manager. */
export function wasWrittenByOffshoot(object: KubeObject): boolean {
  return entriesOf(object).some(({ manager }) => manager === FIELD_MANAGER || manager === "offshoot-inventory");
}

function isAppliedAtCreation(object: KubeObject): boolean {
  const applied = entriesOf(object).find(({ manager }) => manager === FIELD_MANAGER)?.time ?? "";
  return Math.abs(Date.parse(applied) - Date.parse(object.metadata.creationTimestamp ?? "")) <= 1000;
}

/** Only the record said whether a cluster-scoped object was adopted, unless nothing has written it since we made it. */
export function reasonToSpareClusterWide(object: KubeObject): string | undefined {
  const { namespace, name, labels } = object.metadata;
  if (namespace || (object.kind === "Namespace" && name === labels?.[labelKeys.environment])) return undefined;
  if (/^(Namespace|PersistentVolume|CustomResourceDefinition)$/.test(object.kind)) return "others may have data in it";
  const isAsMade = isAppliedAtCreation(object) && entriesOf(object).length === 1;
  return isAsMade ? undefined : "it is cluster-scoped, and may have been adopted";
}

/** Whether a leftover's object may have been adopted outside the namespace `home`, where a teardown only lets go of it. */
export function mayBeAdoptedElsewhere(object: KubeObject, home: string): boolean {
  const { namespace } = object.metadata;
  if (!namespace) return reasonToSpareClusterWide(object) !== undefined;
  return isSystemNamespace(namespace) || (namespace !== home && !isAppliedAtCreation(object));
}

/** Whether this installation wrote an object for an environment of this name, and nobody is deleting it. */
export function wasMadeFor({ name, controlNamespace }: Named, object: KubeObject | undefined): object is KubeObject {
  const { labels = {}, deletionTimestamp } = object?.metadata ?? {};
  const isMarked = labels[labelKeys.control] === controlNamespace && labels[labelKeys.environment] === name;
  return object !== undefined && isMarked && !deletionTimestamp && wasWrittenByOffshoot(object);
}

export function selectorFor({ name, controlNamespace }: Named): string {
  return `${labelKeys.control}=${controlNamespace},${labelKeys.environment}=${name}`;
}

/** Where to look for an environment's objects. `undefined` among `shared` is the whole cluster. */
export interface Whereabouts {
  own: boolean;
  shared: readonly (string | undefined)[];
}

/** One object that was made for a name, found in a few requests. The caller knows that the name has no record. */
export async function glanceFor(
  cluster: Cluster,
  named: Named,
  { own, shared }: Whereabouts,
): Promise<KubeObject | undefined> {
  const lister = new Lister(cluster);
  const [home, ...listings] = await Promise.all([
    own ? cluster.get(namespaceRef(named.name)).catch(unless(403)) : undefined,
    ...shared.map((namespace) => lister.all({ namespace, labelSelector: selectorFor(named), resources: USUAL })),
  ]);
  return [home, ...listings.flatMap(({ objects }) => objects)].find((object) => wasMadeFor(named, object));
}
