import { gateIn } from "@/lib/config/by-cluster";
import { clustersOf, hasClusters, otherClusters } from "@/lib/config/clusters";
import { Projects } from "@/lib/config/projects";
import { type Cluster, connect } from "@/lib/kube/cluster";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { invalid, toOffshootError } from "@/lib/model/error";
import { timestamp, type Clock } from "@/lib/model/service";
import type { Check, Checks } from "@/lib/model/setup";
import { enumerate } from "@/lib/model/text";
import { clusterNameOf, inEachCluster, isOneOfSeveral } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { clusterUid, connectCluster, sameCluster } from "@/lib/service/clusters";
import { controlNamespace, type InstallationChoice } from "@/lib/service/installation";
import { checkAddresses } from "./addresses";
import { check, skipped } from "./check";
import { checkCluster, describeConnection } from "./cluster";
import { checkConfiguration } from "./configuration";
import { checkGate } from "./gate";
import { checkPrograms } from "./programs";
import { checkRemotes } from "./remotes";
import { rightsChecks } from "./rights";
import { checkWebhooks } from "./webhooks";

/** One of several clusters gets this long for its first answer, so that it does not keep back the others' results. */
const CONNECTION_MS = 5000;

interface CheckedCluster {
  name: string;
  /** What it throws, as for a missing kubeconfig, is a finding like any other. */
  open(): { cluster: Cluster; namespace: string };
  /** Throws if the cluster, which has answered, is one of the others. */
  refuseDuplicate?(cluster: Cluster): Promise<void>;
}

async function checkClusterAndRights(
  { settings }: Projects,
  { name, open, refuseDuplicate }: CheckedCluster,
): Promise<Check[]> {
  let opened: ReturnType<typeof open> | undefined;
  const limit = hasClusters(settings) ? CONNECTION_MS : undefined;
  async function tryConnection(): Promise<string> {
    const { cluster } = (opened = open());
    const description = await describeConnection(cluster);
    if (hasClusters(settings)) await refuseDuplicate?.(cluster);
    return description;
  }
  const connection = await check("cluster", "Connection", tryConnection, limit);
  if (!opened || connection.outcome === "failed") {
    return [connection, await check("rights", "Rights", () => skipped("They need a connection to the cluster."))];
  }
  const there = settings.projects.filter((project) => clustersOf(project).includes(name));
  const parts = [opened.cluster, opened.namespace, there] as const;
  const gate = gateIn(settings, name);
  const ofGate = gate ? [checkGate(opened.cluster, opened.namespace, gate)] : [];
  const webhooks = name === DEFAULT_CLUSTER ? checkWebhooks(opened.cluster, opened.namespace, settings.projects) : [];
  return Promise.all([connection, ...checkCluster(...parts), ...ofGate, ...webhooks, ...rightsChecks(...parts)]);
}

/** Checks all that Offshoot depends on, and changes nothing in any cluster. */
async function runChecks(projects: Projects, clock: Clock, all: CheckedCluster[], only?: string): Promise<Checks> {
  const clusters = all.filter(({ name }) => name === (only ?? name));
  // A file that cannot be read names no cluster, and its problems are what there is to say.
  if (clusters.length === 0 && !projects.error) {
    const fix = `The configuration has ${enumerate(all.map(({ name }) => name))}.`;
    throw invalid("unknown-cluster", `There is no cluster named ${JSON.stringify(only?.slice(0, 100))}.`, fix);
  }
  const items = await Promise.all([
    ...checkConfiguration(projects),
    ...checkAddresses(projects),
    ...clusters.map(async (cluster) => {
      const checks = await checkClusterAndRights(projects, cluster);
      if (!hasClusters(projects.settings)) return checks;
      return checks.map((each) => (each.area === "remotes" ? each : { ...each, cluster: cluster.name }));
    }),
    ...checkRemotes(projects, clock),
    ...checkPrograms(projects.all()),
  ]);
  return { checkedAt: timestamp(clock), items: items.flat() };
}

/** A server knows already which of several clusters is down, or is a second name for another. */
export function checkInstallation(context: Context, only?: string): Promise<Checks> {
  const clusters = inEachCluster(context).map((member) => ({
    name: clusterNameOf(member),
    open() {
      if (isOneOfSeveral(member) && member.index?.error) throw member.index.error;
      return { cluster: member.cluster, namespace: member.store.namespace };
    },
  }));
  return runChecks(context.projects, context.clock, clusters, only);
}

/** Runs the checks where an installation may not even open, for a bad offshoot.yaml or kubeconfig. */
export async function checkChoice(choice: InstallationChoice, only?: string): Promise<Checks> {
  const projects = await Projects.load(choice.config).catch((error: unknown) =>
    Object.assign(Projects.none(), { error: toOffshootError(error) }),
  );
  const own = { kubeconfig: choice.kubeconfig, context: choice.context };
  const names = new Map<string, string>();
  function claim(identity: string | undefined, name: string): void {
    const other = identity && names.get(identity);
    if (other) throw sameCluster(name, other);
    if (identity) names.set(identity, name);
  }
  const checked = (name: string, reach: () => Cluster): CheckedCluster => ({
    name,
    open() {
      const cluster = reach();
      claim(cluster.transport.fingerprint, name);
      return { namespace: controlNamespace(), cluster };
    },
    refuseDuplicate: async (cluster) => claim(await clusterUid(cluster), name),
  });
  const others = otherClusters(projects.settings).map((place) => checked(place.name, () => connectCluster(place, own)));
  return runChecks(projects, Date, [checked(DEFAULT_CLUSTER, () => connect(own)), ...others], only);
}
