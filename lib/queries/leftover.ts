import { clustersOf } from "@/lib/config/clusters";
import type { Project } from "@/lib/config/project";
import type { KubeObject } from "@/lib/kube/object";
import { withCluster } from "@/lib/model/cluster-names";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import { acrossClusters, clusterNameOf, clusterOf, inEachCluster } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { standsThere, storedHolder } from "@/lib/operations/holders";
import { actorMay, EVERYWHERE } from "@/lib/operations/permit";
import { DNS_LABEL } from "@/lib/sources/names";
import { glanceFor, type Whereabouts } from "@/lib/stack/leftover";
import { namespacesInUse } from "@/lib/unmanaged/leftovers";
import { targetNames } from "@/lib/unmanaged/target";
import { knownRow } from "@/lib/unmanaged/unmanaged-index";

/** A server is asked for names that do not exist all the time, so it does not search the whole cluster for each. */
function anywhere(context: Context, name: string): Whereabouts {
  if (!context.index) return { own: true, shared: [undefined, ...namespacesInUse(context)] };
  const known = knownRow(context, targetNames.leftover(name))?.namespace;
  return { own: true, shared: [...new Set([...namespacesInUse(context), ...(known ? [known] : [])])] };
}

interface Sighting {
  context: Context;
  /** One of its objects. */
  seen: KubeObject;
}

/** The clusters that answer, and have objects of this name and no record of it. A project narrows the search to its places. */
export async function sightLeftovers(context: Context, name: string, project?: Project): Promise<Sighting[]> {
  async function sight(member: Context): Promise<Sighting[]> {
    const { cluster, store } = member;
    const where = project && { own: !project.namespace, shared: project.namespace ? [project.namespace] : [] };
    const seen = await glanceFor(cluster, { name, controlNamespace: store.namespace }, where ?? anywhere(member, name));
    const holder = seen && (await storedHolder(member, name));
    return seen && !(holder && standsThere(holder)) ? [{ context: member, seen }] : [];
  }
  const clusters = project ? clustersOf(project) : inEachCluster(context).map(clusterNameOf);
  const gathered = await Promise.all(clusters.map((cluster) => acrossClusters(context, sight, cluster)));
  return gathered.flatMap(({ answers }) => answers.flat());
}

/** Throws the error again, with what to do if it is about a name that only a leftover has. */
export async function explainLeftover(context: Context, name: string, error: unknown): Promise<never> {
  const isMissing = isOffshootError(error) && error.code === "no-such-environment" && DNS_LABEL.test(name);
  const maySee = isMissing && actorMay(context.actor, "read", EVERYWHERE);
  // A search that fails must not take the place of the answer.
  const [found] = maySee ? await sightLeftovers(context, name).catch(() => []) : [];
  if (!found) throw error;
  const here = (bare: string): string => withCluster(bare, clusterOf(found.context));
  const { namespace } = found.seen.metadata;
  const flags = `${namespace && !context.served ? `-n ${namespace} ` : ""}--adopt`;
  const message = `${name} is a leftover: its objects are there, and its record is lost.`;
  const fix = `Take it back with \`offshoot recover ${here(name)}\`, or deploy it as before with \`${flags}\`. To delete it with its data, run \`offshoot teardown ${here(targetNames.leftover(name))}\`.`;
  const problems = [problem({ code: "leftover", message, fix })];
  throw new OffshootError({ class: "not-found", code: "no-such-environment", message, fix, problems });
}
