import { gunzipSync } from "node:zlib";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { Cluster } from "@/lib/kube/cluster";
import { statusOf, unless } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { HELM_RELEASE, HELM_RELEASE_NAMESPACE } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { textAt } from "@/lib/kube/path";
import type { Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import { gapsOf, type Lister } from "@/lib/stack/listing";
import { errorOfDeleting } from "@/lib/stack/plan/dry-run";
import { isDerived, reasonToSpare } from "./guards";

/** A Helm release that has objects in an unmanaged environment. */
export interface HelmRelease {
  name: string;
  namespace: string;
  /** Helm's Secrets for it, one for each revision. */
  stored: KubeObject[];
  /** The teardown deletes every object of the release. */
  whole: boolean;
}

/** A release's objects outside its namespace. Each is deleted, unless it has a `reason` to stay. */
export interface ExternalObjects {
  objects: { object: KubeObject; reason?: string }[];
  warnings: Problem[];
}

/** Unpacked. A Secret holds 1 MiB, and the largest public charts come to a few times that. */
const LARGEST_RELEASE = 16 << 20;

const Stored = z.object({ manifest: z.string() });
const Named = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
});

/** The objects of the newest revision, by name. Helm stores it as gzipped JSON, in base64 once more than a Secret does. */
async function storedObjects(cluster: Cluster, { stored }: HelmRelease): Promise<KubeObject[] | undefined> {
  const revision = ({ metadata }: KubeObject): number => Number(metadata.name.replace(/.*\.v/, ""));
  const [newest] = stored.toSorted((a, b) => revision(b) - revision(a));
  const data = newest && textAt(await cluster.get(refOf(newest)).catch(unless(403)), ["data", "release"]);
  if (!data) return undefined;
  try {
    const json = gunzipSync(Buffer.from(atob(data), "base64"), { maxOutputLength: LARGEST_RELEASE });
    const { manifest } = Stored.parse(JSON.parse(json.toString()));
    const documents = [...parseAllDocuments(manifest, { schema: "failsafe", uniqueKeys: false })];
    return documents.flatMap((document) => Named.safeParse(document.toJS()).data ?? []);
  } catch {
    return undefined;
  }
}

function isOf({ name, namespace }: HelmRelease, { metadata: { annotations = {} } }: KubeObject): boolean {
  return annotations[HELM_RELEASE] === name && annotations[HELM_RELEASE_NAMESPACE] === namespace;
}

async function reasonToStay(cluster: Cluster, release: HelmRelease, live: KubeObject): Promise<string | undefined> {
  return (
    reasonToSpare(live) ??
    (traitsOf(live).holdsData ? "others may have data in it" : undefined) ??
    (isDerived(live) ? "it has an owner" : undefined) ??
    (release.whole ? undefined : `other objects of the Helm release "${release.name}" stay`) ??
    ((await errorOfDeleting(cluster, live)) ? "the cluster does not let this account delete it" : undefined)
  );
}

async function lookUp(cluster: Cluster, release: HelmRelease, named: KubeObject): Promise<ExternalObjects["objects"]> {
  const { apiVersion, kind, metadata } = named;
  const resource = await cluster.discovery.find(named);
  if (!resource) return [];
  if (resource.namespaced) {
    const isInside = !metadata.namespace || metadata.namespace === release.namespace;
    return isInside ? [] : [{ object: named, reason: "it is in another namespace" }];
  }
  const object = { apiVersion, kind, metadata: { name: metadata.name } };
  try {
    const live = await cluster.get(refOf(object));
    return live && isOf(release, live) ? [{ object: live, reason: await reasonToStay(cluster, release, live) }] : [];
  } catch (error) {
    if (statusOf(error)?.code !== 403) throw error;
    return [{ object, reason: "this account may not read it" }];
  }
}

async function externalObjectsOf(cluster: Cluster, lister: Lister, release: HelmRelease): Promise<ExternalObjects> {
  const named = await storedObjects(cluster, release);
  if (named) {
    return { objects: (await inParallel(named, (each) => lookUp(cluster, release, each))).flat(), warnings: [] };
  }
  // Helm can keep its releases elsewhere than in Secrets, and then only the objects' annotations tell.
  const listing = await lister.all({ clusterScoped: true, keep: (object) => isOf(release, object) });
  return {
    objects: await inParallel(listing.objects, async (object) => ({
      object,
      reason: await reasonToStay(cluster, release, object),
    })),
    warnings: gapsOf([listing], `Objects of those kinds in the Helm release "${release.name}" would stay.`),
  };
}

/** The cluster-scoped objects of these releases, and those in other namespaces, apart from what is `known` already. */
export async function releaseExternals(
  cluster: Cluster,
  lister: Lister,
  releases: readonly HelmRelease[],
  known: readonly KubeObject[] = [],
): Promise<ExternalObjects> {
  const all = await inParallel(releases, (release) => externalObjectsOf(cluster, lister, release));
  const objects = new Map(all.flatMap((each) => each.objects).map((each) => [keyOf(refOf(each.object)), each]));
  for (const object of known) objects.delete(keyOf(refOf(object)));
  return { objects: [...objects.values()], warnings: all.flatMap(({ warnings }) => warnings) };
}
