import {
  acrossClusters,
  clusterField,
  clusterNameOf,
  clusterOf,
  inEachCluster,
  lastKnownRows,
  outageOf,
} from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { list } from "@/lib/queries/list";
import { toLiveObject } from "@/lib/queries/object";
import { notAmongObjects } from "@/lib/operations/inventory";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { Rows } from "@/lib/live/rows";
import { withAmbiguity } from "@/lib/model/cluster-names";
import { problemsOf } from "@/lib/model/error";
import { rowOf } from "@/lib/live/status";
import type { Environment, EnvironmentDetail, EnvironmentList, ListQuery } from "@/lib/model/environment";
import { matchesQuery } from "@/lib/model/list-filter";
import type { ObjectRef } from "@/lib/model/plan";
import type { LiveObject } from "@/lib/model/overview";
import { Lister } from "@/lib/stack/listing";
import { Redactor } from "@/lib/stack/redactor";
import { reconcilerWarnings } from "@/lib/unmanaged/companions";
import { collectMembers } from "@/lib/unmanaged/members";
import { withUnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { noSuchTarget, targetOf } from "@/lib/unmanaged/target";

/** The list with other tools' environments in it. A server's index has them already. */
async function listOfCluster(context: Context, query: ListQuery): Promise<EnvironmentList> {
  if (context.index || context.projects.discover.length === 0) return list(context, query);
  // A bad selector is refused before any waiting.
  matchesQuery(query);
  const unmanaged = await withUnmanagedIndex(context, (unmanagedIndex) =>
    unmanagedIndex.all().map(({ state }) => rowOf(state)),
  );
  return list(context, query, unmanaged);
}

/** A server has one list of all its clusters in memory. A command line reads each, and puts them together. */
export async function listWithUnmanaged(context: Context, query: ListQuery): Promise<EnvironmentList> {
  if (context.index || !clusterOf(context)) {
    const warnings = inEachCluster(context)
      .filter((member) => !query.cluster || clusterNameOf(member) === query.cluster)
      .flatMap((member) => outageOf(member) ?? [])
      .flatMap(problemsOf);
    return { ...(await listOfCluster(context, query)), ...(warnings.length > 0 && { warnings }) };
  }
  const whole = { ...query, cluster: undefined, cursor: undefined, limit: Infinity };
  const read = async (member: Context): Promise<Environment[]> =>
    (await listOfCluster(member, whole)).items.map((row) => ({ ...row, ...clusterField(member) }));
  const { answers, missing, warnings } = await acrossClusters(context, read, query.cluster);
  for (const member of missing) {
    const last = (await lastKnownRows(member)) ?? [];
    answers.push(last.map((row) => ({ ...row, ...clusterField(member), lastKnown: true })));
  }
  const rows = new Rows();
  for (const row of withAmbiguity(answers.flat())) rows.put(row);
  return { ...rows.list(query), ...(warnings.length > 0 && { warnings }) };
}

async function objectsOf(context: Context, name: string): Promise<KubeObject[]> {
  const target = targetOf(name, context.projects.discover);
  const { deletions, contents } = await collectMembers(context, target, new Lister(context.cluster));
  return [...deletions, ...contents];
}

/** The status of an unmanaged environment or a leftover. Its objects are those that a teardown would delete. */
export async function unmanagedStatus(context: Context, name: string): Promise<EnvironmentDetail> {
  const objects = await objectsOf(context, name);
  const found = await withUnmanagedIndex(context, async (unmanagedIndex) => {
    if (!unmanagedIndex.get(name)) await Promise.all([unmanagedIndex.load(3000), unmanagedIndex.refresh(0)]);
    return unmanagedIndex.get(name);
  });
  if (!found) throw noSuchTarget(name);
  return {
    ...found.state,
    warnings: reconcilerWarnings(objects),
    objects: objects.map((object) => ({ ...refOf(object), relation: "owned" })),
    ownsNamespace: objects.some(({ kind }) => kind === "Namespace"),
    parameters: {},
    links: {},
    notes: null,
    uploaded: false,
  };
}

/** One object of an unmanaged environment, with a Secret's data hidden. */
export async function unmanagedObject(context: Context, name: string, ref: ObjectRef): Promise<LiveObject> {
  const known = (await objectsOf(context, name)).find((object) => keyOf(refOf(object)) === keyOf(ref));
  const live = known && (await context.cluster.get(refOf(known)));
  if (!live || live.metadata.uid !== known.metadata.uid) throw notAmongObjects(name, ref);
  return toLiveObject(live, new Redactor([]));
}
