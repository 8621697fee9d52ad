import type { Context } from "@/lib/operations/context";
import { isUnreadableRecord } from "@/lib/operations/records";
import { labelKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { DNS_LABEL } from "@/lib/sources/names";
import type { Lister } from "@/lib/stack/listing";
import type { RecordHead } from "@/lib/store/record";
import { inParallel } from "@/lib/stack/concurrency";
import { reasonToSpareClusterWide, wasWrittenByOffshoot } from "@/lib/stack/leftover";
import { ENDPOINT_KINDS, isDerived, reasonToSpare, type IsLeftover } from "./guards";
import { remainsOf } from "./removal";

export function leftoverSelector({ store }: Context): string {
  return `${labelKeys.control}=${store.namespace}`;
}

/** The namespaces to search for leftovers, if the account may not list across the cluster. */
export function namespacesInUse({ projects, index }: Context): string[] {
  const shared = (index?.heads() ?? []).filter(({ ownsNamespace }) => !ownsNamespace);
  return [...new Set([...projects.all(), ...shared].flatMap(({ namespace }) => namespace ?? []))];
}

function isAccountedFor(object: KubeObject, record: RecordHead | undefined): boolean {
  return record !== undefined && record.intent !== "deleted" && record.id === object.metadata.labels?.[labelKeys.id];
}

/**
 * Call it after listing the objects. A record is written before any of its objects, so one that is not there now
 * is not in the making. It throws if the record is damaged or newer.
 */
export async function leftoverTest({ store }: Context, environment: string): Promise<IsLeftover> {
  const record = await store.read(environment);
  const entered = new Set(record?.inventory.map(({ uid }) => uid));
  return (object) => {
    const { labels = {}, uid = "" } = object.metadata;
    const marked = labels[labelKeys.control] === store.namespace && labels[labelKeys.environment] === environment;
    return marked && wasWrittenByOffshoot(object) && !isAccountedFor(object, record) && !entered.has(uid);
  };
}

/** The objects that this installation made and has no record of, by the environment that they were made for. */
export async function findLeftovers(context: Context, lister: Lister): Promise<Map<string, KubeObject[]>> {
  const { index, store } = context;
  const environmentOf = ({ metadata }: KubeObject): string => metadata.labels?.[labelKeys.environment] ?? "";
  const { objects } = await lister.all({
    labelSelector: leftoverSelector(context),
    except: ENDPOINT_KINDS,
    fallback: namespacesInUse(context),
    keep: (object) => !isDerived(object) && !isAccountedFor(object, index?.view(environmentOf(object))?.head),
  });
  const suspects = new Map<string, KubeObject[]>();
  for (const object of objects) {
    const environment = environmentOf(object);
    if (DNS_LABEL.test(environment)) suspects.set(environment, [...(suspects.get(environment) ?? []), object]);
  }
  const found = await inParallel([...suspects], async ([environment, all]) => {
    const isLeftover = await leftoverTest(context, environment).catch((error: unknown) => {
      if (isUnreadableRecord(error)) return () => false;
      throw error;
    });
    const left = all.filter(
      (object) =>
        isLeftover(object) &&
        object.metadata.namespace !== store.namespace &&
        !(reasonToSpare(object, isLeftover) ?? reasonToSpareClusterWide(object)),
    );
    // A teardown that ended during the listing has left its tombstone, and its objects are gone by now.
    return [environment, await remainsOf(context.cluster, left)] as const;
  });
  return new Map(found.filter(([, left]) => left.length > 0));
}
