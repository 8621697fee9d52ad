import { otherClusters, type ClusterPlace } from "@/lib/config/clusters";
import type { Settings } from "@/lib/config/config";
import { connect, unopenedCluster, type Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import type { KubeObject } from "@/lib/kube/object";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { invalid, OffshootError, toOffshootError } from "@/lib/model/error";
import type { Installation } from "@/lib/operations/context";
import { Store } from "@/lib/store/store";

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

/** Refuses a cluster whose kubeconfig cannot be read, and two that are reached in just the same way. */
export function checkKubeconfigs(settings: Settings, home: Cluster, own: KubeconfigChoice): void {
  const names = new Map([[home.transport.fingerprint, DEFAULT_CLUSTER]]);
  for (const place of otherClusters(settings)) {
    const { fingerprint } = connectCluster(place, own).transport;
    const other = names.get(fingerprint);
    if (other) throw sameCluster(place.name, other);
    names.set(fingerprint, place.name);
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

/** Tells clusters apart by one read. Undefined if the account may not read it. */
export async function clusterUid(cluster: Cluster): Promise<string | undefined> {
  const reading = cluster.request<KubeObject>({ path: "/api/v1/namespaces/kube-system" });
  return (await reading.catch(unless(403, 404)))?.metadata.uid;
}
