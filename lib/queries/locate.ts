import { clustersOf } from "@/lib/config/clusters";
import type { BulkRequest } from "@/lib/model/bulk";
import { DEFAULT_CLUSTER, splitQualifiedName, withCluster } from "@/lib/model/cluster-names";
import { invalid } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import type { Command, DeployRequest } from "@/lib/model/request";
import {
  clusterField,
  clusterNameOf,
  inCluster,
  inEachCluster,
  isOneOfSeveral,
  outageOf,
  requireReachable,
  untilOutage,
} from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import {
  ambiguousName,
  askHolders,
  holderOfRow,
  knownHolder,
  standsThere,
  storedHolder,
  type NameHolder,
} from "@/lib/operations/holders";
import { actorMay, EVERYWHERE, requireInProject } from "@/lib/operations/permit";
import { bringsManifests, nameOf } from "@/lib/operations/target";
import { DNS_LABEL } from "@/lib/sources/names";
import { inParallel } from "@/lib/stack/concurrency";
import { knownRow, withUnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";
import { sightLeftovers } from "./leftover";

/** An environment's bare name, and the context in its cluster. */
export interface Located {
  context: Context;
  name: string;
}

function remembered(context: Context, name: string): NameHolder[] {
  return inEachCluster(context).flatMap(
    (member) => knownHolder(member, name) ?? holderOfRow(member, knownRow(member, name)) ?? [],
  );
}

/** Leftovers are not watched, so they are looked for. */
function unmanagedHolder(member: Context, name: string): Promise<NameHolder | undefined> {
  return withUnmanagedIndex(member, async (survey) => {
    if (originOf(name) === "leftover") await survey.refresh(0);
    return holderOfRow(member, survey.get(name)?.state);
  });
}

/**
 * Finds the cluster that has NAME or NAME@CLUSTER, or else its newest tombstone, whether or not it can be reached. What
 * the actor may not see does not count. A name that none has gives the context as it is, where it is not found either.
 */
export async function locateEnvironment(context: Context, given: string): Promise<Located> {
  const { name, cluster } = splitQualifiedName(given);
  if (cluster !== undefined) return { name, context: inCluster(context, cluster) };
  const isManaged = originOf(name) === "managed";
  if (!isOneOfSeveral(context) || (isManaged && !DNS_LABEL.test(name))) return { name, context };
  const isVisible = ({ subject }: NameHolder): boolean => actorMay(context.actor, "read", subject);
  const known = remembered(context, name).filter(standsThere).filter(isVisible);
  if (known.length === 1 && known[0]) return { name, context: known[0].context };
  // A search of every kind may take longer than the clusters are waited for.
  const lost = originOf(name) === "leftover" ? name.slice("leftover_".length) : "";
  const mayGlance = DNS_LABEL.test(lost) && known.length === 0 && actorMay(context.actor, "read", EVERYWHERE);
  const sighted = mayGlance ? await sightLeftovers(context, lost) : [];
  if (sighted.length > 1) throw ambiguousName(name, sighted);
  if (sighted[0]) return { name, context: sighted[0].context };
  // An index may be a moment behind a launch or a teardown.
  const asked = await askHolders(context, name, isManaged ? storedHolder : unmanagedHolder, known.length > 1);
  const holders = asked.holders.filter(isVisible);
  const standing = holders.filter(standsThere);
  if (standing.length > 1) throw ambiguousName(name, standing);
  if (holders.length === 0 && asked.doubt) throw asked.doubt;
  const holder = standing[0] ?? holders.toSorted((a, b) => b.changedAt.localeCompare(a.changedAt))[0];
  return { name, context: holder?.context ?? context };
}

/** As `locateEnvironment`, and refuses if that cluster is down. */
export async function reach(context: Context, given: string): Promise<Located> {
  const located = await locateEnvironment(context, given);
  await requireReachable(located.context);
  return located;
}

/** Where a deploy goes that may be a launch: to the environment or its leftover, and else to its project's first cluster. */
async function placeOf(context: Context, name: string, request: DeployRequest): Promise<Context> {
  const project = request.project ? context.projects.find(request.project) : undefined;
  const first = project ? inCluster(context, clustersOf(project)[0] ?? DEFAULT_CLUSTER) : context;
  const holders = context.index ? remembered(context, name) : (await askHolders(context, name)).holders;
  const live = holders.filter(({ state }) => state === "live");
  const visible = live.filter(({ subject }) => actorMay(context.actor, "read", subject));
  if (visible.length > 1) return (await locateEnvironment(context, name)).context;
  const there = (visible[0] ?? live[0])?.context;
  const mayBeElsewhere = project ? clustersOf(project).length > 1 : request.options?.adopt;
  if (!there && mayBeElsewhere) return (await sightLeftovers(context, name, project))[0]?.context ?? first;
  if (!there || clusterNameOf(there) === clusterNameOf(first)) return first;
  // It may have been torn down a moment ago.
  return outageOf(there) || (await untilOutage(there, storedHolder(there, name)))?.state === "live" ? there : first;
}

/** The cluster that a deploy is meant for, and the request with bare names. */
export async function locateDeploy(
  caller: Context,
  given: DeployRequest,
): Promise<{ context: Context; request: DeployRequest }> {
  const { cluster: chosen, ...request } = given;
  const named = request.name === undefined ? undefined : splitQualifiedName(request.name);
  const source = request.cloneFrom ? splitQualifiedName(request.cloneFrom) : undefined;
  const [cluster, other] = new Set([chosen, named?.cluster, source?.cluster].flatMap((each) => each || []));
  if (other !== undefined) {
    const fix = "Name one. A clone is made in its source's cluster.";
    throw invalid("other-cluster", `The request names two clusters, ${cluster} and ${other}.`, fix);
  }
  if (named) request.name = named.name;
  if (source) request.cloneFrom = source.name;
  async function find(): Promise<Context> {
    if (source) return (await locateEnvironment(caller, withCluster(source.name, cluster))).context;
    if (cluster !== undefined) return inCluster(caller, cluster);
    if (!isOneOfSeveral(caller)) return caller;
    // The refusal of an unknown project lists the others.
    if (request.project) requireInProject(caller.actor, "read", request.project);
    const name = nameOf(caller, request);
    return request.project || bringsManifests(request)
      ? placeOf(caller, name, request)
      : (await locateEnvironment(caller, name)).context;
  }
  return { context: await requireReachable(await find()), request };
}

export async function locateCommand(
  caller: Context,
  command: Command,
): Promise<{ context: Context; command: Command }> {
  if (command.type === "deploy") {
    const { context, request } = await locateDeploy(caller, command.request);
    return { context, command: { ...command, request } };
  }
  const { context, name } = await reach(caller, command.name);
  return { context, command: { ...command, name } };
}

/** The request with each item's bare name and cluster, so that what is authorised is what is worked on. */
export async function locateItems(caller: Context, request: BulkRequest): Promise<BulkRequest> {
  const items = await inParallel(request.items, async (item) => {
    const { context, name } = await locateEnvironment(caller, withCluster(item.name, item.cluster));
    return { name, stamp: item.stamp, ...clusterField(context) };
  });
  return { ...request, items };
}
