import { isDeepStrictEqual } from "node:util";
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Cluster, WriteOptions } from "@/lib/kube/cluster";
import { statusOf } from "@/lib/kube/errors";
import { cloneJson } from "@/lib/kube/json";
import { annotationKeys } from "@/lib/kube/labels";
import { groupKind, keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, valueAt } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import { diffObjects } from "@/lib/stack/fields/diff";
import { definitionOf } from "@/lib/stack/prepare/scope";
import { Redactor } from "@/lib/stack/redactor";
import { asAppliedAwake, asAwake } from "@/lib/stack/sleep/awake";
import type { Transport } from "@/lib/kube/transport";
import { isOutage } from "./refusals";
import type { Planning } from "./step";

/** Admission rules can change while neither the manifest nor the object does, so the cluster is asked again in time. */
const TRUSTED_MS = 3_600_000;
const MAX_PAIRS = 20_000;

interface Pair {
  /** A checksum of the manifest, its field manager and the live object's `resourceVersion`. */
  checksum: string;
  /** The API server's warnings about the object. */
  warnings: string[];
}

function pairChecksum(body: KubeObject, live: KubeObject, manager: string | undefined): string {
  return hash("sha256", JSON.stringify([live.metadata.resourceVersion, manager, body]), "base64");
}

const byConnection = new WeakMap<Transport, LRUCache<string, Pair>>();

/**
 * The pairs of manifest and live object whose dry run changed nothing at all, by UID. Any write to the object gives it
 * a new `resourceVersion`, and every plan reads that from the cluster, so no drift can hide behind a pair.
 */
function unchangedPairs({ transport }: Cluster): LRUCache<string, Pair> {
  const pairs = byConnection.get(transport) ?? new LRUCache<string, Pair>({ max: MAX_PAIRS, ttl: TRUSTED_MS });
  byConnection.set(transport, pairs);
  return pairs;
}

export type DryRunResult = { result: KubeObject; error?: undefined } | { result?: undefined; error: unknown };

/** Catches the cluster's verdict on an object, and lets an outage through. */
export async function attempt(request: Promise<KubeObject>): Promise<DryRunResult> {
  try {
    return { result: await request };
  } catch (error) {
    if (isOutage(error)) throw error;
    return { error };
  }
}

/** The cluster's refusal of a dry run of deleting an object, if it refuses. An outage is thrown. */
export async function errorOfDeleting(cluster: Cluster, live: KubeObject): Promise<unknown> {
  const deleting = cluster.delete(refOf(live), { uid: live.metadata.uid ?? "" }, { dryRun: true });
  return (await attempt(deleting.then(() => live))).error;
}

/** The server validates before it looks for the name, so "already exists" says that the object is valid. */
export async function errorOfCreating(cluster: Cluster, body: KubeObject): Promise<unknown> {
  const { error } = await attempt(cluster.create(body, { dryRun: true }));
  return statusOf(error)?.reason === "AlreadyExists" ? undefined : error;
}

export function warner(planning: Planning, manifest: Manifest): (warning: string) => void {
  return (warning) =>
    planning.warnings.push(
      problemAt(manifest, [], {
        code: "cluster-warning",
        message: `The cluster warns about ${labelOf(manifest.object)}: ${Redactor.quoting(manifest.object, warning)}`,
        fix: "Change the manifest as the warning says.",
      }),
    );
}

type DryRun = DryRunResult & { live: KubeObject };

async function askCluster(
  cluster: Cluster,
  body: KubeObject,
  known: KubeObject,
  options: WriteOptions,
): Promise<DryRun> {
  let live = known;
  for (let round = 1; ; round++) {
    const onWarning = round === 1 ? options.onWarning : undefined;
    const tried = await attempt(cluster.apply(body, { ...options, dryRun: true, onWarning }));
    tried.result &&= asAppliedAwake(tried.result);
    const version = tried.result?.metadata.resourceVersion;
    if (!tried.result || version === live.metadata.resourceVersion) return { ...tried, live };
    // A controller wrote in between, and its write would show as ours.
    const fresh = await cluster.get(refOf(body));
    if (fresh?.metadata.uid !== known.metadata.uid || !fresh) return { ...tried, live };
    live = asAwake(fresh);
    if (version === live.metadata.resourceVersion || round === 8) return { ...tried, live };
  }
}

/** The provenance is new with each deploy, and is no change. With the new one, no dry run would ever be skipped. */
function withProvenanceOf(live: KubeObject, body: KubeObject): KubeObject {
  const { [annotationKeys.provenance]: next, ...annotations } = body.metadata.annotations ?? {};
  const present = live.metadata.annotations?.[annotationKeys.provenance];
  if (next === undefined) return body;
  if (present !== undefined) annotations[annotationKeys.provenance] = present;
  const { annotations: replaced, ...metadata } = body.metadata;
  return { ...body, metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata };
}

/** Dry-runs an apply, and gives the very version of the live object that the server applied it to. */
export async function dryApply(
  planning: Planning,
  manifest: Manifest,
  desired: KubeObject,
  known: KubeObject,
  manager?: string,
): Promise<DryRun> {
  const { cluster } = planning;
  const body = withProvenanceOf(known, desired);
  const live = asAwake(known);
  const pairs = unchangedPairs(cluster);
  const { uid = "" } = live.metadata;
  const pair = pairs.get(uid)?.checksum === pairChecksum(body, live, manager) ? pairs.get(uid) : undefined;
  const warnings = pair?.warnings ?? [];
  const onWarning = (warning: string): void => void warnings.push(warning);
  const outcome = pair ? { result: live, live } : await askCluster(cluster, body, live, { manager, onWarning });
  if (!pair && uid && isDeepStrictEqual(outcome.result, outcome.live))
    pairs.set(uid, { checksum: pairChecksum(body, outcome.live, manager), warnings });
  warnings.forEach(warner(planning, manifest));
  return outcome;
}

async function changesDefinition(planning: Planning, definition: KubeObject): Promise<boolean> {
  const live = planning.live.get(keyOf(refOf(definition)));
  if (!live) return true;
  const { result } = await attempt(planning.cluster.apply(definition, { dryRun: true }));
  return !result || diffObjects(live, result).some(({ path }) => path[0] === "spec");
}

/** The object of this plan whose absence alone failed a dry run, if any. Dry runs do not see each other's results. */
export async function awaited(planning: Planning, body: KubeObject, error: unknown): Promise<string | undefined> {
  const objects = planning.desired.map(({ object }) => object);
  const definition = definitionOf(body, objects);
  if (definition && statusOf(error)?.code !== 403 && (await changesDefinition(planning, definition))) {
    return labelOf(definition);
  }
  const message = statusOf(error)?.message ?? "";
  if (/serviceaccount "default" not found/.test(message)) return "ServiceAccount/default";
  if (!/not found|was found/.test(message)) return undefined;
  const missing = objects.find(({ kind, metadata: { name } }) => {
    const quoted = new RegExp(`${kind}\\S* (with name )?"?${name.replace(/\W/g, "\\$&")}"? (not|was) found`, "i");
    return quoted.test(message);
  });
  return missing && !planning.live.has(keyOf(refOf(missing))) ? labelOf(missing) : undefined;
}

export function checkedAtApply(what: string): string {
  return `Is checked at apply, because it needs ${what} first`;
}

const ALLOCATED = "(allocated at apply)";

/** A dry run allocates addresses and ports that the real apply will not get, so a preview must not show them. */
export function withoutAllocations(result: KubeObject, body: KubeObject, live?: KubeObject): KubeObject {
  if (result === live || groupKind(result) !== "Service") return result;
  const masked = cloneJson(result);
  const spec = mapAt(masked, ["spec"]) ?? {};
  const address = valueAt(body, ["spec", "clusterIP"]) || valueAt(live, ["spec", "clusterIP"]);
  if (spec.clusterIP && !address) Object.assign(spec, { clusterIP: ALLOCATED, clusterIPs: [ALLOCATED] });
  if (spec.healthCheckNodePort && !valueAt(live, ["spec", "healthCheckNodePort"])) spec.healthCheckNodePort = ALLOCATED;
  const held = [body, live].flatMap((object) => itemsAt(object, ["spec", "ports"]).map((port) => port.nodePort));
  for (const port of itemsAt(spec, ["ports"]))
    if (port.nodePort && !held.includes(port.nodePort)) port.nodePort = ALLOCATED;
  return masked;
}
