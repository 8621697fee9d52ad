import { clustersOf } from "@/lib/config/clusters";
import type { Project } from "@/lib/config/project";
import type { KubeObject } from "@/lib/kube/object";
import { withCluster } from "@/lib/model/cluster-names";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import { within } from "@/lib/model/waiting";
import { clusterNameOf, clusterOf, inEachCluster, outageOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { actorMay, EVERYWHERE } from "@/lib/operations/permit";
import { DNS_LABEL } from "@/lib/sources/names";
import { glanceFor, type Whereabouts } from "@/lib/stack/leftover";
import { namespacesInUse } from "@/lib/unmanaged/leftovers";
import { targetNames } from "@/lib/unmanaged/target";
import { knownRow } from "@/lib/unmanaged/unmanaged-index";

/** A cluster that takes longer to answer is taken to have no leftover. */
const GLANCE_MS = 3000;

/** A server is asked for names that do not exist all the time, so it does not search the whole cluster for each. */
function anywhere(context: Context, name: string): Whereabouts {
  if (!context.index) return { own: true, shared: [undefined, ...namespacesInUse(context)] };
  const known = knownRow(context, targetNames.leftover(name))?.namespace;
  return { own: true, shared: [...new Set([...namespacesInUse(context), ...(known ? [known] : [])])] };
}

/** The first cluster with objects of a name that has no record, and one of those. A project narrows the search to its places. */
export async function sightLeftover(
  context: Context,
  name: string,
  project?: Project,
): Promise<{ context: Context; seen: KubeObject } | undefined> {
  const order = project ? clustersOf(project) : inEachCluster(context).map(clusterNameOf);
  const members = order.flatMap((cluster) => inEachCluster(context).filter((one) => clusterNameOf(one) === cluster));
  const found = members.map(async (member) => {
    if (outageOf(member)) return [];
    const where = project && { own: !project.namespace, shared: project.namespace ? [project.namespace] : [] };
    const named = { name, controlNamespace: member.store.namespace };
    const glance = glanceFor(member.cluster, named, where ?? anywhere(member, name));
    const seen = await within(GLANCE_MS, glance).catch(() => undefined);
    return seen ? [{ context: member, seen }] : [];
  });
  return (await Promise.all(found)).flat()[0];
}

/** Throws the error again, with what to do if it is about a name that only a leftover has. */
export async function explainLeftover(context: Context, name: string, error: unknown): Promise<never> {
  const isMissing = isOffshootError(error) && error.code === "no-such-environment" && DNS_LABEL.test(name);
  const found = isMissing && actorMay(context.actor, "read", EVERYWHERE) && (await sightLeftover(context, name));
  if (!found) throw error;
  const record = await found.context.store.read(name);
  if (record && record.intent !== "deleted") throw error;
  const here = (bare: string): string => withCluster(bare, clusterOf(found.context));
  const { namespace } = found.seen.metadata;
  const flags = `${namespace && !context.served ? `-n ${namespace} ` : ""}--adopt`;
  const message = `${name} is a leftover: its objects are there, and its record is lost.`;
  const fix = `Take it back with \`offshoot recover ${here(name)}\`, or deploy it as before with \`${flags}\`. To delete it with its data, run \`offshoot teardown ${here(targetNames.leftover(name))}\`.`;
  const problems = [problem({ code: "leftover", message, fix })];
  throw new OffshootError({ class: "not-found", code: "no-such-environment", message, fix, problems });
}
