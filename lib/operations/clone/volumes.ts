import type { Cluster } from "@/lib/kube/cluster";
import { isCustom, traitsOf } from "@/lib/kube/kinds";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, setAt, textAt, valueAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import { isHook } from "@/lib/manifests/hooks";
import { problem, type Findings, type Problem } from "@/lib/model/problem";
import type { Draft } from "@/lib/operations/deploy/draft";
import { inParallel } from "@/lib/stack/concurrency";
import { CLAIM, claimsOf, claimsSpec, datedBy, isClaimNameOf } from "@/lib/stack/plan/claims";
import type { Decision } from "@/lib/stack/plan/step";
import { carriesId } from "@/lib/stack/stack";
import { pairManifests } from "./counterparts";
import type { Original } from "./original";

/** One side of a volume's copy: the claim, and the workload whose pods mount it. */
interface Mount {
  claim: KubeObject;
  workload?: KubeObject;
}

export interface Volume {
  from: Mount;
  to: Mount;
  /** The same for the volumes of one pod, which have to be where one node can reach them all. */
  pod: string;
  /** A StatefulSet would make the clone's claim, so no step of the plan does. */
  fromTemplate: boolean;
}

export interface Volumes extends Findings {
  volumes: Volume[];
  /** The original's workloads that mount any of them. */
  writers: KubeObject[];
}

const SIZE = ["spec", "resources", "requests", "storage"];

function mountsClaim(object: KubeObject, { metadata }: KubeObject): boolean {
  const claims = claimsSpec(object);
  if (claims && isClaimNameOf({ ...refOf(object), claims }, metadata)) return true;
  const isClaim = ({ kind, name }: { kind: string; name: string }): boolean =>
    kind === CLAIM.kind && name === metadata.name;
  return object.metadata.namespace === metadata.namespace && referencesOf(object).some(isClaim);
}

/** The pods that have any of these claims, or are about to. */
export async function podsMounting(cluster: Cluster, claims: KubeObject[]): Promise<KubeObject[]> {
  const namespaces = [...new Set(claims.map(({ metadata }) => metadata.namespace))];
  const pods = await inParallel(namespaces, (namespace) =>
    cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace }),
  );
  return pods
    .flat()
    .filter((pod) => !/Succeeded|Failed/.test(textAt(pod, ["status", "phase"]) ?? ""))
    .filter((pod) => !pod.metadata.labels?.[labelKeys.cloneOf] && claims.some((claim) => mountsClaim(pod, claim)));
}

function about(claim: KubeObject, code: string, why: string, fix: string): Problem {
  return problem({ code, object: labelOf(claim), message: `${labelOf(claim)} ${why}.`, fix });
}

/** The claim that the clone's StatefulSet would make in the place of the original's, and at least as large. */
function claimFromTemplate(claim: KubeObject, theirs: KubeObject, ours: KubeObject): KubeObject | undefined {
  const [, base, ordinal] = /^(.*)-(\d+)$/.exec(claim.metadata.name) ?? [];
  const index = claimsSpec(theirs)?.templates.findIndex((name) => `${name}-${theirs.metadata.name}` === base) ?? -1;
  const template = itemsAt(ours, ["spec", "volumeClaimTemplates"])[index];
  if (!template) return undefined;
  const written = (mapAt(template, ["metadata"]) ?? {}) as Partial<KubeObject["metadata"]>;
  const metadata = {
    name: `${written.name}-${ours.metadata.name}-${ordinal}`,
    namespace: ours.metadata.namespace,
    labels: { ...written.labels, ...claimsSpec(ours)?.labels },
    annotations: written.annotations,
  };
  const made = { ...CLAIM, metadata, spec: structuredClone(template.spec) };
  setAt(made, SIZE, valueAt(claim, SIZE));
  return made;
}

function obstacleTo({ from, to }: Volume): Problem | undefined {
  if (textAt(from.claim, ["spec", "volumeMode"]) === "Block") {
    const why = "is a raw block device, and a clone copies files";
    return about(from.claim, "block-volume", why, "Use volumeMode: Filesystem, or launch without a clone.");
  }
  if (!valueAt(to.claim, ["spec", "volumeName"]) && !valueAt(to.claim, ["spec", "selector"])) return undefined;
  const why = "is tied to a particular volume, so the clone's could be the very same storage";
  return about(from.claim, "fixed-volume", why, "Leave out volumeName and selector, and let a storage class make one.");
}

/** The claims around the original that it did not make. An operator's would start empty, and the clone would read Ready. */
async function foreignFindings(cluster: Cluster, { stack, live }: Original, own: KubeObject[]): Promise<Findings> {
  const objects = [...live.values()];
  const findings: Findings = { warnings: [], blockers: [] };
  for (const claim of await cluster.list(CLAIM, { namespace: stack.namespace })) {
    const { uid, ownerReferences: owners = [] } = claim.metadata;
    if (own.some(({ metadata }) => metadata.uid === uid) || owners.some(({ kind }) => kind === "Pod")) continue;
    const isMounted = objects.some((object) => mountsClaim(object, claim));
    const operated = objects.filter(isCustom);
    const maker = operated.find(({ metadata }) => owners.some((owner) => owner.uid === metadata.uid));
    if (maker ?? (stack.ownsNamespace && !isMounted && operated.length > 0)) {
      const why = `was made by ${maker ? `the operator of ${labelOf(maker)}` : "an operator"}, which would not take a copy for its own`;
      findings.blockers.push(
        about(claim, "operated-volume", why, "Launch without a clone, and use the operator's backup and restore."),
      );
    } else if (isMounted || stack.ownsNamespace) {
      const why = `is not copied, because ${stack.name} did not make it`;
      findings.warnings.push(
        about(claim, "volume-not-copied", why, "Put it into the manifests, if clones need a copy."),
      );
    }
  }
  return findings;
}

async function unstoppableBlockers(
  cluster: Cluster,
  { stack, live }: Original,
  claims: KubeObject[],
): Promise<Problem[]> {
  const isStoppable = ({ metadata }: KubeObject): boolean =>
    Boolean(metadata.deletionTimestamp) ||
    (metadata.labels?.[labelKeys.environment] === stack.name && Boolean(metadata.ownerReferences?.length));
  // A bare Pod that has ended would do its work again over the copy.
  const bare = [...live.values()].filter(
    (one) => one.kind === "Pod" && !isHook(one) && claims.some((claim) => mountsClaim(one, claim)),
  );
  return [...bare, ...(await podsMounting(cluster, claims)).filter((pod) => !isStoppable(pod))].map((pod) => {
    const why = "uses one of the volumes, and none of the environment's workloads controls it";
    return about(pod, "claim-in-use", why, "Remove that pod, or run it from a Deployment or a Job of the environment.");
  });
}

/** Finds each of the original's volumes that holds data, and the claim that gets its copy. */
export async function surveyVolumes(cluster: Cluster, original: Original, draft: Draft): Promise<Volumes> {
  const { stack, live, revision } = original;
  const objects = [...live.values()];
  const sets = [...stack.inventory.values()].map((entry) => datedBy(entry, live.get(keyOf(entry))));
  const made = (await inParallel(sets, (set) => claimsOf(cluster, set))).flat();
  const own = [...objects.filter(({ kind }) => kind === CLAIM.kind), ...made];
  const decisions = new Map(draft.decisions.map((decision) => [decision.manifest, decision]));
  const names = { ours: draft.target.stack.name, theirs: stack.name };
  const pairs = [...pairManifests([...decisions.keys()], revision.manifests, names)];
  const byKey = new Map(pairs.map(([ours, theirs]) => [keyOf(refOf(theirs.object)), decisions.get(ours)]));
  const counterpart = (object: KubeObject | undefined): Decision | undefined =>
    object && (byKey.get(keyOf(refOf(object))) ?? draft.decisions.find(({ body }) => isNamesake(body, object, names)));

  const found: Volumes = { ...(await foreignFindings(cluster, original, own)), volumes: [], writers: [] };
  // One that is not bound has never been written to.
  for (const claim of own.filter((each) => textAt(each, ["status", "phase"]) === "Bound")) {
    const users = objects.filter((object) => mountsClaim(object, claim));
    const workload = users.find((user) => !traitsOf(user).isRun) ?? users[0];
    const [ours, plain] = [counterpart(workload)?.body, counterpart(claim)];
    const target = plain ? plain.entry && plain.body : workload && ours && claimFromTemplate(claim, workload, ours);
    if (!target) {
      const why = "is not copied, because the revision no longer has it";
      found.warnings.push(about(claim, "volume-not-copied", why, "Nothing needs doing, unless its data is wanted."));
      continue;
    }
    const ordinal = plain ? "0" : /\d+$/.exec(claim.metadata.name)?.[0];
    const pod = `${keyOf(refOf(workload ?? claim))} ${ordinal}`;
    const volume = { from: { claim, workload }, to: { claim: target, workload: ours }, pod, fromTemplate: !plain };
    const obstacle = obstacleTo(volume) ?? (plain ? undefined : await takenClaim(cluster, draft, target));
    if (obstacle) found.blockers.push(obstacle);
    found.volumes.push(volume);
  }
  const claims = found.volumes.map(({ from }) => from.claim);
  found.blockers.push(...(await unstoppableBlockers(cluster, original, claims)));
  found.writers = objects.filter((one) => !traitsOf(one).isRun && claims.some((claim) => mountsClaim(one, claim)));
  return found;
}

/** For an object that a chart has kept from its install, and that is in no revision. */
function isNamesake(ours: KubeObject, theirs: KubeObject, names: { ours: string; theirs: string }): boolean {
  const { name } = theirs.metadata;
  return ours.kind === theirs.kind && [name, name.replaceAll(names.theirs, names.ours)].includes(ours.metadata.name);
}

/** A copy empties its claim first, so that must be new, or left by an earlier try of the same clone. */
async function takenClaim(
  cluster: Cluster,
  { target: { stack } }: Draft,
  claim: KubeObject,
): Promise<Problem | undefined> {
  const live = await cluster.get(refOf(claim));
  if (!live || carriesId(stack, live)) return undefined;
  const sets = [...stack.inventory.values()].filter((set) => isClaimNameOf(set, live.metadata));
  const ours = (await inParallel(sets, (set) => claimsOf(cluster, set))).flat();
  if (ours.some(({ metadata }) => metadata.uid === live.metadata.uid)) return undefined;
  return about(
    live,
    "claim-exists",
    "exists already, and is not the clone's",
    "Delete it, or give the clone another name.",
  );
}
