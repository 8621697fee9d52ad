import { clustersOf } from "@/lib/config/clusters";
import type { Project } from "@/lib/config/project";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import {
  clusterNameOf,
  inCluster,
  inEachCluster,
  isOneOfSeveral,
  outageOf,
  untilOutage,
} from "@/lib/operations/clusters";
import type { Context, Installation } from "@/lib/operations/context";
import { ambiguousName } from "@/lib/operations/holders";
import { sightLeftovers } from "@/lib/queries/leftover";
import { environmentName } from "@/lib/sources/names";
import { isLive, type RecordHead } from "@/lib/store/record";

// A project's environments may be in any cluster, whatever its `cluster` says now.

function members(context: Context): Installation[] {
  return context.fleet?.all() ?? [context];
}

/** Of two records of one name, the one that stands, or else the later tombstone. */
function outranks(head: RecordHead, other: RecordHead | undefined): boolean {
  const rank = (of: RecordHead): string =>
    `${Number(isLive(of))}${Number(of.intent !== "deleted")}${of.operations[0]?.startedAt}`;
  return !other || rank(head) > rank(other);
}

/** From memory, one for each name, tombstones included. */
export function headsOf(context: Context, project: string): RecordHead[] {
  const byName = new Map<string, RecordHead>();
  for (const { index } of members(context))
    for (const head of index?.heads() ?? [])
      if (head.project === project && outranks(head, byName.get(head.name))) byName.set(head.name, head);
  return [...byName.values()];
}

/** The installation whose index has the record of this name that counts. */
export function installationOf(context: Context, name: string): Installation {
  return members(context).reduce((best, member) => {
    const head = member.index?.view(name)?.head;
    return head && outranks(head, best.index?.view(name)?.head) ? member : best;
  });
}

/** The branches with an environment in a cluster that has not been read since the start, so that nothing can be decided. */
export function unreadBranches(context: Context, project: string): Map<string, Installation> {
  const unread = members(context).filter(({ index }) => index && !index.loaded);
  return new Map(
    unread.flatMap((member) =>
      [...(context.fleet?.list?.rowsOf(clusterNameOf(member))?.values() ?? [])].flatMap((row) =>
        row.managed && row.project === project && row.branch ? [[row.branch, member] as const] : [],
      ),
    ),
  );
}

export function launchContext(context: Context, project: Project): Context {
  return isOneOfSeveral(context) ? inCluster(context, clustersOf(project)[0] ?? DEFAULT_CLUSTER) : context;
}

/** Where a branch is launched: in the cluster that has its leftover, and else in its project's first. */
export async function placeOfLaunch(context: Context, project: Project, name: string): Promise<Context> {
  const [leftover] = clustersOf(project).length > 1 ? await sightLeftovers(context, name, project) : [];
  return leftover?.context ?? launchContext(context, project);
}

export interface Placed {
  record: RecordHead;
  context: Context;
}

/** One cluster's records of a branch: as they are now, or as last known where that cannot be or need not be asked. */
async function readIn(member: Context, project: Project, branch: string, launchesHere: boolean): Promise<Placed[]> {
  const own = environmentName(project, branch);
  const named = (member.index?.heads() ?? []).filter(
    (head) => head.project === project.name && head.branch === branch && isLive(head),
  );
  const records = await Promise.all(
    [...new Set([own, ...named.map(({ name }) => name)])].map((name) => {
      const known = member.index?.view(name)?.head;
      const matters = launchesHere || (known && known.intent !== "deleted");
      return matters && !outageOf(member) ? untilOutage(member, member.store.read(name)) : known;
    }),
  );
  return records.flatMap((record) => (record ? { record, context: member } : []));
}

/** A branch's records by name. It throws if a cluster that was never read may have one, or two clusters have a name. */
export async function recordsOf(context: Context, project: Project, branch: string): Promise<Map<string, Placed>> {
  const unread = unreadBranches(context, project.name).get(branch);
  const outage = unread && outageOf(unread);
  if (outage) throw outage;
  const first = launchContext(context, project);
  const own = environmentName(project, branch);
  const standing = installationOf(context, own).index?.view(own)?.head;
  const mayLaunch = !standing || !isLive(standing);
  const unknown = mayLaunch && !first.index?.loaded && outageOf(first);
  if (unknown) throw unknown;
  const reading = inEachCluster(context).map((member) =>
    readIn(member, project, branch, mayLaunch && clusterNameOf(member) === clusterNameOf(first)),
  );
  const found = new Map<string, Placed>();
  for (const placed of (await Promise.all(reading)).flat()) {
    const other = found.get(placed.record.name);
    if (other && isLive(other.record) && isLive(placed.record))
      throw ambiguousName(placed.record.name, [other, placed]);
    if (outranks(placed.record, other?.record)) found.set(placed.record.name, placed);
  }
  return found;
}
