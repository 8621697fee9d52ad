import type { Cluster } from "@/lib/kube/cluster";
import type { Resource } from "@/lib/kube/discovery";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, type KubeObject } from "@/lib/kube/object";
import { isOffshootError } from "@/lib/model/error";
import { ANY, hostClaims, servingKinds, type HostClaim } from "./host-claims";

interface Table {
  rows?: { cells: unknown[] }[] | null;
}

export interface Holders {
  /** The live objects that have one of the hosts, or a wildcard that meets one. */
  objects: KubeObject[];
  /** The kinds that could not be listed in every namespace, as kubectl names them. */
  unlisted: string[];
}

export const resourceName = ({ plural, apiVersion }: Resource): string => `${plural}.${apiVersion.split("/")[0]}`;

/** The kinds of Ingress and route that this cluster has. */
export function servingResources(cluster: Cluster): Promise<Resource[]> {
  return cluster.discovery.ofKinds(servingKinds);
}

/** A wildcard on a certificate or a listener sends no request anywhere, and most clusters have one for all to share. */
export function isExclusive({ value, routes }: HostClaim): boolean {
  return value !== ANY && (routes || !value.startsWith("*"));
}

/** Whether a request could match both hosts. In the Gateway API and Istio, a wildcard stands for several labels. */
export function overlap(a: string, b: string): boolean {
  const covers = (wide: string, host: string): boolean => wide.startsWith("*.") && host.endsWith(wide.slice(1));
  return a === b || covers(a, b) || covers(b, a);
}

/**
 * With thousands of environments, the table that `kubectl get` prints rules their Ingresses out in a small part of the
 * bytes. It abbreviates long lists of hosts.
 */
async function mayHold(cluster: Cluster, path: string, labelSelector: string, hosts: string[]): Promise<boolean> {
  const { rows } = await cluster.request<Table>({
    path,
    query: { labelSelector, includeObject: "None", resourceVersion: "0" },
    accept: "application/json;as=Table;g=meta.k8s.io;v=v1",
  });
  const words = (rows ?? []).flatMap(({ cells }) => cells.join(",").split(/[ ,]/));
  return words.some((word) => word === "more..." || hosts.some((host) => overlap(host, word)));
}

async function holdersOfKind(
  cluster: Cluster,
  resource: Resource,
  { hosts, id, namespace }: { hosts: string[]; id: string; namespace?: string },
): Promise<KubeObject[]> {
  const list = async (labelSelector: string): Promise<KubeObject[]> => {
    const found: KubeObject[] = [];
    const holds = (object: KubeObject): boolean =>
      hostClaims(object).some((claim) => isExclusive(claim) && hosts.some((host) => overlap(host, claim.value)));
    for await (const { items } of cluster.pages(resource, { namespace, labelSelector })) {
      found.push(...items.filter(holds));
    }
    return found;
  };
  const notOurs = `${labelKeys.id}!=${id}`;
  if (groupKind(resource) !== "Ingress.networking.k8s.io") return list(notOurs);
  const managed = `${labelKeys.environment},${notOurs}`;
  const path = await cluster.path({ ...resource, namespace });
  const [unmanaged, suspected] = await Promise.all([
    list(`!${labelKeys.environment}`),
    mayHold(cluster, path, managed, hosts),
  ]);
  return suspected ? [...unmanaged, ...(await list(managed))] : unmanaged;
}

/** Looks through the whole cluster, or through the environment's namespace for a kind that the account may list only there. */
export async function findHolders(
  cluster: Cluster,
  hosts: string[],
  { id, namespace }: { id: string; namespace: string },
): Promise<Holders> {
  const unlisted: string[] = [];
  const found = (await servingResources(cluster)).map(async (resource) => {
    try {
      return (await holdersOfKind(cluster, resource, { hosts, id }).catch(unless(404))) ?? [];
    } catch (error) {
      if (!isOffshootError(error)) throw error;
      cluster.signal?.throwIfAborted();
      unlisted.push(resourceName(resource));
      return (await holdersOfKind(cluster, resource, { hosts, id, namespace }).catch(() => undefined)) ?? [];
    }
  });
  return { objects: (await Promise.all(found)).flat(), unlisted: unlisted.sort() };
}
