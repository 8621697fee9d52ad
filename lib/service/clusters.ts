import { hasClusters, otherClusters, type ClusterPlace } from "@/lib/config/clusters";
import type { Settings } from "@/lib/config/config";
import { connect, unopenedCluster, type Cluster } from "@/lib/kube/cluster";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { invalid, OffshootError, toOffshootError } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import type { Installation } from "@/lib/operations/context";
import { Store } from "@/lib/store/store";

/** How long a command line waits to hear what its cluster is called. */
const NAME_MS = 3000;

/** Reads a cluster's kubeconfig, which is by default the process's own. It sends nothing. */
export function connectCluster({ name, kubeconfig, context }: ClusterPlace, own: KubeconfigChoice): Cluster {
  try {
    return connect({ kubeconfig: kubeconfig ?? own.kubeconfig, context });
  } catch (error) {
    const { code, message } = toOffshootError(error);
    throw invalid(
      code,
      `clusters.${name} cannot be used. ${message}`,
      "Correct its kubeconfig or context in offshoot.yaml.",
    );
  }
}

export function sameCluster(name: string, other: string): OffshootError {
  const fix = `Keep one of the two names in offshoot.yaml. The cluster that the server runs with is always ${DEFAULT_CLUSTER}.`;
  return invalid("same-cluster", `${name} and ${other} are the same cluster.`, fix);
}

/** Refuses a cluster whose kubeconfig cannot be read, and two that have one address. */
export function checkAddresses(settings: Settings, home: Cluster, own: KubeconfigChoice): void {
  const names = new Map([[home.transport.server, DEFAULT_CLUSTER]]);
  for (const place of otherClusters(settings)) {
    const { server } = connectCluster(place, own).transport;
    const other = names.get(server);
    if (other) throw sameCluster(place.name, other);
    names.set(server, place.name);
  }
}

/** The installation in another cluster. It shares all with `home` that is not about one cluster. */
export function installationIn(home: Installation, clusterName: string, cluster: Cluster): Installation {
  const { namespace, activity } = home.store;
  const store = new Store(cluster, namespace, activity, { home: home.cluster, name: () => clusterName });
  return { ...home, clusterName, cluster, store, index: undefined, supervisor: undefined };
}

/** One whose kubeconfig cannot be read counts as down. A server's kubeconfigs need not be on a person's machine. */
export function connectOrNot(place: ClusterPlace, own: KubeconfigChoice): Cluster {
  try {
    return connectCluster(place, own);
  } catch (cause) {
    const { code, message } = toOffshootError(cause);
    const fix = "Use the server, or give --context or --kubeconfig to work straight on that cluster.";
    return unopenedCluster(new OffshootError({ class: "unavailable", code, message, fix, cause }));
  }
}

/**
 * A command line's clusters. If its kubeconfig leads to one that offshoot.yaml names, it works on that one alone, by
 * that name. Otherwise it is on `default`, and reaches the others as a server does.
 */
export async function withClusters(opened: Installation, own: KubeconfigChoice): Promise<Installation> {
  const { settings } = opened.projects;
  if (!hasClusters(settings)) return opened;
  const others = otherClusters(settings).map((place) => ({ name: place.name, cluster: connectOrNot(place, own) }));
  const called = async (): Promise<string | undefined> =>
    (await within(NAME_MS, opened.store.clusterName.read("")).catch(() => undefined))?.name;
  const name =
    others.find(({ cluster }) => cluster.transport.server === opened.cluster.transport.server)?.name ??
    (await called());
  if (name !== undefined && others.some((other) => other.name === name))
    return installationIn(opened, name, opened.cluster);
  const members: Installation[] = [];
  const home = { ...opened, fleet: { all: () => members } };
  members.push(home, ...others.map((other) => installationIn(home, other.name, other.cluster)));
  return home;
}
