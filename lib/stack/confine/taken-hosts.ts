import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { ObjectRef } from "@/lib/model/plan";
import { mergeFindings, type Findings, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import { createdAt } from "@/lib/rollout/shapes";
import { inParallel } from "@/lib/stack/concurrency";
import type { Stack } from "@/lib/stack/stack";
import { blockerOf, permits, type Confinement } from "./confinement";
import { hostClaims, type HostClaim } from "./host-claims";
import { findHolders, isExclusive, overlap } from "./host-holders";
import { hostReach, isOwnHost } from "./hosts";

/** The manifests have their final namespaces. `pruned` is what the deploy deletes. */
export interface HostCheck {
  stack: Pick<Stack, "name" | "id" | "namespace">;
  manifests: readonly Manifest[];
  pruned: ObjectRef[];
  confinement?: Confinement;
}

type Claim = HostClaim & { manifest: Manifest };

const environmentOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[labelKeys.environment];

/** Whether a live object is the environment's, was made for one that is, or is about to go. */
function noConflictCheck({ stack, manifests, pruned }: HostCheck): (live: KubeObject) => boolean {
  const own = new Set([...manifests.map(({ object }) => refOf(object)), ...pruned].map(keyOf));
  return (live) => {
    const { namespace, ownerReferences = [], labels, deletionTimestamp } = live.metadata;
    // cert-manager answers a challenge on the host of whoever asked for the certificate.
    if (deletionTimestamp || labels?.["acme.cert-manager.io/http01-solver"]) return true;
    if (environmentOf(live) && namespace === stack.namespace) return environmentOf(live) === stack.name;
    return [refOf(live), ...ownerReferences].some((ref) => own.has(keyOf({ ...ref, namespace })));
  };
}

/** Whether the name stands in the host as whole words, before the part that all of the project's hosts end in. */
function namesEnvironment({ stack, confinement }: HostCheck, host: string): boolean {
  const shared = confinement?.domain[0]?.replace(/^.*\*/, "") ?? "";
  const varying = shared && host.endsWith(shared) ? host.slice(0, -shared.length) : host.replace(/\.[^.]+\.[^.]+$/, "");
  return `-${varying}-`.replaceAll(".", "-").includes(`-${stack.name}-`);
}

function rivalsOf(check: HostCheck, { value: host }: Claim, holders: KubeObject[]): KubeObject[] {
  // A catch-all for the review domain is there for the hosts that no environment has.
  const mayNarrow = namesEnvironment(check, host) || !check.confinement || isOwnHost(check.confinement, host);
  const clashes = (theirs: HostClaim): boolean =>
    isExclusive(theirs) &&
    overlap(host, theirs.value) &&
    (theirs.value === host || !theirs.value.startsWith("*") || !mayNarrow);
  return holders.filter((holder) => hostClaims(holder).some(clashes));
}

/** Whoever comes later must not be able to stop the deploys of the environment that has had the host all along. */
async function cameFirst(cluster: Cluster, { manifest, value }: Claim, rivals: KubeObject[]): Promise<boolean> {
  const live = await cluster.get(refOf(manifest.object)).catch(unless(403));
  if (!live || !hostClaims(live).some((claim) => claim.value === value)) return false;
  return rivals.every((rival) => createdAt(live) <= createdAt(rival));
}

function holdersInWords(rivals: KubeObject[]): string {
  const names = rivals.map((rival) =>
    environmentOf(rival)
      ? `the environment ${environmentOf(rival)}`
      : `${labelOf(rival)} in the namespace ${rival.metadata.namespace}`,
  );
  return enumerate([...new Set(names)]);
}

async function judgeTaken(cluster: Cluster, check: HostCheck, claim: Claim, rivals: KubeObject[]): Promise<Findings> {
  const { confinement } = check;
  const { manifest, path, value: host } = claim;
  const evidence = rivals.slice(0, 5).map((rival) => `${labelOf(rival)} in the namespace ${rival.metadata.namespace}`);
  // A `url` whose host has no variable puts all of the project's environments on it, under paths or ports of their own.
  const isCommon = confinement?.domain[0] === host && rivals.every(environmentOf);
  if (!confinement || isCommon || confinement.sharedHosts.includes(host) || (await cameFirst(cluster, claim, rivals))) {
    const message = `The host ${host} is already held by ${holdersInWords(rivals)}, so its requests may go there.`;
    const fix = "Give each environment its own host, such as ${ENVIRONMENT}.review.example.com.";
    return { warnings: [problemAt(manifest, path, { code: "host-taken", message, evidence, fix })], blockers: [] };
  }
  const reach = hostReach(confinement, path, host, `claims the host ${host}, which ${holdersInWords(rivals)} has`);
  const instead = isOwnHost(confinement, host)
    ? "Give the environment another name, or the project a `url` in a domain of its own"
    : reach.instead;
  const blocker = blockerOf(confinement, manifest, { ...reach, instead, literal: true });
  return { warnings: [], blockers: [{ ...blocker, evidence }] };
}

function unverified(check: HostCheck, { manifest, path, value: host }: Claim, unlisted: string[]): Problem[] {
  const { confinement, stack } = check;
  if (!confinement || unlisted.length === 0) return [];
  if (namesEnvironment(check, host) || permits(confinement, "hosts", host)) return [];
  const does = `claims the host ${host}, which may be taken: this server cannot list ${enumerate(unlisted)} in all namespaces`;
  const instead = `Use a host with the environment's name, ${stack.name}, in it, or give the server that right`;
  return [blockerOf(confinement, manifest, { ...hostReach(confinement, path, host, does), instead })];
}

/** The hosts that another Ingress or route in the cluster has: blockers through a server, and otherwise warnings. */
export async function takenHosts(cluster: Cluster, check: HostCheck): Promise<Findings> {
  const claims = check.manifests.flatMap((manifest) => {
    const all = hostClaims(manifest.object).filter(isExclusive);
    // An Ingress names a host in a rule, and again under `tls`.
    const distinct = new Map(all.toReversed().map((claim) => [claim.value, { ...claim, manifest }]));
    return [...distinct.values()].toReversed();
  });
  if (claims.length === 0) return { warnings: [], blockers: [] };
  const { objects, unlisted } = await findHolders(cluster, [...new Set(claims.map(({ value }) => value))], check.stack);
  const isNoConflict = noConflictCheck(check);
  const holders = objects.filter((object) => !isNoConflict(object));
  const found = await inParallel(claims, async (claim) => {
    const rivals = rivalsOf(check, claim, holders);
    const taken = rivals.length > 0 ? await judgeTaken(cluster, check, claim, rivals) : undefined;
    return taken?.blockers.length ? taken : { ...taken, blockers: unverified(check, claim, unlisted) };
  });
  return mergeFindings(...found);
}
