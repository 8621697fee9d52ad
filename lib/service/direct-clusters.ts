import { clusterNames, hasClusters, otherClusters } from "@/lib/config/clusters";
import { unopenedCluster, type Cluster } from "@/lib/kube/cluster";
import { clusterUnreachable, unless } from "@/lib/kube/errors";
import type { KubeconfigChoice } from "@/lib/kube/kubeconfig";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { toOffshootError } from "@/lib/model/error";
import { within } from "@/lib/model/waiting";
import type { Installation } from "@/lib/operations/context";
import { Store } from "@/lib/store/store";
import { clusterUid, connectOrNot, installationIn } from "./clusters";

/** How long the command line's own cluster gets to say which it is, and how long another at its address gets. */
const ANSWER_MS = { own: 10_000, other: 3000 };

interface Other {
  name: string;
  cluster: Cluster;
}

async function answerOf<Value>({ transport }: Cluster, reading: Promise<Value>): Promise<Value> {
  const boxed = reading.then((value) => ({ value }));
  const answer = await within(ANSWER_MS.own, boxed);
  if (!answer) throw clusterUnreachable(transport.server, new Error("it did not answer in time"));
  return answer.value;
}

/** What offshoot.yaml calls the cluster that the kubeconfig leads to. It throws if that cluster does not say. */
async function ownName({ cluster, store, projects }: Installation, others: Other[]): Promise<string> {
  const { transport } = cluster;
  const identical = others.find((other) => other.cluster.transport.fingerprint === transport.fingerprint);
  if (identical) return identical.name;
  await transport.authenticate();
  const stored = await answerOf(cluster, store.clusterName.read("").catch(unless(403)));
  if (stored && clusterNames(projects.settings).includes(stored.name)) return stored.name;
  // No server has left its name there yet.
  const alike = others.filter((other) => other.cluster.transport.server === transport.server);
  const uid = alike.length > 0 ? await answerOf(cluster, clusterUid(cluster)) : undefined;
  if (!uid) return DEFAULT_CLUSTER;
  const uids = alike.map((other) => within(ANSWER_MS.other, clusterUid(other.cluster)).catch(() => undefined));
  return alike[(await Promise.all(uids)).indexOf(uid)]?.name ?? DEFAULT_CLUSTER;
}

/** A cluster that has not said which it is counts as down, so that a late answer cannot make it pass for `default`. */
function unidentified(opened: Installation, cause: unknown): Installation {
  const cluster = unopenedCluster(toOffshootError(cause), opened.cluster.context);
  return { ...opened, cluster, store: new Store(cluster, opened.store.namespace) };
}

/**
 * A command line's clusters. If its kubeconfig leads to one that offshoot.yaml names, it works on that one alone, by
 * that name. Otherwise it is on `default`, and reaches the others as a server does.
 */
export async function withClusters(opened: Installation, own: KubeconfigChoice): Promise<Installation> {
  const { settings } = opened.projects;
  if (!hasClusters(settings)) return opened;
  const others = otherClusters(settings).map((place) => ({ name: place.name, cluster: connectOrNot(place, own) }));
  const found = await ownName(opened, others).catch((error: unknown) => unidentified(opened, error));
  if (typeof found === "string" && found !== DEFAULT_CLUSTER) return installationIn(opened, found, opened.cluster);
  const members: Installation[] = [];
  const home = { ...(typeof found === "string" ? opened : found), fleet: { all: () => members } };
  members.push(home, ...others.map((other) => installationIn(home, other.name, other.cluster)));
  return home;
}
