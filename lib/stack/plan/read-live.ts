import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { toOffshootError } from "@/lib/model/error";
import type { ObjectRef } from "@/lib/model/plan";
import { inParallel } from "@/lib/stack/concurrency";
import { bareRef, isOwnNamespace, type Stack } from "@/lib/stack/stack";

/** An object outlives the API version that it was written in, so a miss is tried under its group's others. */
async function servedRef(cluster: Cluster, ref: ObjectRef): Promise<ObjectRef | undefined> {
  if (await cluster.discovery.find(ref)) return ref;
  const { resources } = await cluster.discovery.all();
  const other = resources.find(({ apiVersion, kind }) => keyOf({ ...ref, apiVersion, kind }) === keyOf(ref));
  return other && { ...ref, apiVersion: other.apiVersion };
}

async function readKind(cluster: Cluster, stack: Stack, refs: ObjectRef[]): Promise<KubeObject[]> {
  const first = refs[0] && (await servedRef(cluster, refs[0]));
  if (!first) return [];
  // In a namespace of its own everything is likely to be the environment's, so one list tells all.
  const whole = stack.ownsNamespace && first.namespace === stack.namespace;
  const options = { namespace: first.namespace, labelSelector: whole ? undefined : `${labelKeys.id}=${stack.id}` };
  const listed = refs.length > 1 ? await cluster.list(first, options).catch(unless(403, 404, 405)) : undefined;
  const wanted = new Set(refs.map(({ name }) => name));
  const found = listed?.filter(({ metadata }) => wanted.delete(metadata.name)) ?? [];
  if (listed && whole) return found;
  const rest = await inParallel([...wanted], (name) => cluster.get({ ...first, name }));
  return [...found, ...rest.flatMap((object) => object ?? [])];
}

/**
 * The live objects behind these references, by key, in about one request for each kind. With `forbidden`, a kind that
 * the account may not read is handed to that, and the others are still read.
 */
export async function readLive(
  cluster: Cluster,
  stack: Stack,
  refs: ObjectRef[],
  forbidden?: (refs: ObjectRef[], error: unknown) => void,
): Promise<Map<string, KubeObject>> {
  const kinds = new Map<string, ObjectRef[]>();
  for (const ref of refs) {
    const kind = `${ref.apiVersion} ${ref.kind} ${ref.namespace ?? ""}`;
    kinds.set(kind, [...(kinds.get(kind) ?? []), ref]);
  }
  const found = await inParallel([...kinds.values()], (group) =>
    readKind(cluster, stack, group).catch((error: unknown) => {
      if (!forbidden || toOffshootError(error).code !== "missing-right") throw error;
      forbidden(group, error);
      return [];
    }),
  );
  return new Map(found.flat().map((object) => [keyOf(refOf(object)), object]));
}

/** The live objects that an environment answers for, without its own namespace. */
export function readInventory(cluster: Cluster, stack: Stack): Promise<Map<string, KubeObject>> {
  const entries = [...stack.inventory.values()].filter((entry) => !isOwnNamespace(stack, entry));
  return readLive(cluster, stack, entries.map(bareRef));
}
