import pLimit from "p-limit";
import type { Context } from "@/lib/operations/context";
import { unmarkCommand } from "@/lib/operations/teardown/review";
import { keepMarkOf } from "@/lib/kube/keep";
import { labelKeys } from "@/lib/kube/labels";
import { labelOf, type KubeObject } from "@/lib/kube/object";
import { problem, type Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { DiscoverRule } from "@/lib/config/discover";
import { gapsOf, type Lister, type Listing } from "@/lib/stack/listing";
import { ownedClaims } from "@/lib/stack/plan/collateral";
import { namespaceRef } from "@/lib/stack/stack";
import { decodeRecord } from "@/lib/store/record";
import { reasonToSpareClusterWide } from "@/lib/stack/leftover";
import { claimsMadeBy, helmReleases, releasesIn } from "./companions";
import { isDerived, protectedNamespaces, reasonToSpare, reasonToSpareNamespace, type IsLeftover } from "./guards";
import { releaseExternals, type ExternalObjects } from "./helm-release";
import { leftoverSelector, leftoverTest, namespacesInUse } from "./leftovers";
import { namespaceRules, noSuchTarget, type UnmanagedTarget } from "./target";

/** The live objects of an unmanaged environment, by what a teardown would do with each. */
export interface Members {
  /** The objects that the teardown sends a delete request for. */
  deletions: KubeObject[];
  /** The objects that Kubernetes deletes with their namespace or owner. */
  contents: KubeObject[];
  spared: { object: KubeObject; reason: string }[];
  warnings: Problem[];
  blockers: Problem[];
  /** The rules of `discover` that find it. */
  rules?: DiscoverRule[];
}

const MAY_STAY = "Objects of those kinds would stay.";
const GO_UNSEEN = "Objects of those kinds go with the namespace, unseen.";

function partition(objects: KubeObject[], reasonOf: (object: KubeObject) => string | undefined): Members {
  const collected: Members = { deletions: [], contents: [], spared: [], warnings: [], blockers: [] };
  for (const object of new Set(objects)) {
    const reason = reasonOf(object);
    if (reason) collected.spared.push({ object, reason });
    else collected.deletions.push(object);
  }
  return collected;
}

function withExternals(collected: Members, { objects, warnings }: ExternalObjects): Members {
  return {
    ...collected,
    deletions: [...collected.deletions, ...objects.flatMap(({ object, reason }) => (reason ? [] : object))],
    spared: [...collected.spared, ...objects.flatMap(({ object, reason }) => (reason ? { object, reason } : []))],
    warnings: [...collected.warnings, ...warnings],
  };
}

function mustStay(namespace: string, reason: string, objects: KubeObject[] = []): Problem {
  const commands = objects.flatMap((live) => {
    const mark = keepMarkOf(live);
    return mark ? `\`${unmarkCommand({ live, mark })}\`` : [];
  });
  return problem({
    code: "protected-namespace",
    object: `Namespace/${namespace}`,
    message: `Offshoot leaves the namespace ${namespace} alone: ${reason}.`,
    fix:
      commands.length > 0
        ? `If what is marked may go, take the marks off: ${enumerate(commands)}.`
        : "Tear down any managed environment in it first. If it is no review environment, add it to `exclude`.",
  });
}

async function groupMembers(
  context: Context,
  target: UnmanagedTarget & { type: "group" },
  lister: Lister,
): Promise<Members> {
  const { namespace, value, rules } = target;
  const listing = await lister.namespace(namespace);
  const { objects } = listing;
  const valuesOf = ({ metadata }: KubeObject): string[] => rules.flatMap((r) => metadata.labels?.[r.groupBy] ?? []);
  const labelled = objects.filter((object) => valuesOf(object).includes(value) && !isDerived(object));
  // The garbage collector would take a claim with the custom object that owns it, whatever its marks.
  const keptClaims = objects.filter((object) => object.kind === "PersistentVolumeClaim" && keepMarkOf(object));
  const ownsKept = (object: KubeObject): string | undefined => {
    const claim = keptClaims.find(({ metadata }) =>
      metadata.ownerReferences?.some(({ uid }) => uid === object.metadata.uid),
    );
    return claim && `it owns ${labelOf(claim)}, which is marked to be kept`;
  };
  const going = labelled.filter((object) => !reasonToSpare(object) && !ownsKept(object));
  // A claim has no label of Offshoot's although a managed StatefulSet made it.
  const staying = objects.filter((object) => object.kind === "StatefulSet" && !going.includes(object));
  const inUse = new Set(claimsMadeBy(staying, objects));
  // A claim has its StatefulSet's selector for labels, which may give this label another value.
  const made = claimsMadeBy(going, objects);
  const isForeign = (object: KubeObject): boolean =>
    valuesOf(object).length > 0 && !valuesOf(object).includes(value) && !made.includes(object);
  const reasonOf = (object: KubeObject): string | undefined =>
    reasonToSpare(object) ??
    ownsKept(object) ??
    (inUse.has(object) ? "it belongs to a StatefulSet that stays" : undefined) ??
    (isForeign(object) ? "its label names another group" : undefined);
  const members = [...labelled, ...made];
  const deletions = members.filter((object) => !reasonOf(object));
  if (deletions.length === 0) throw noSuchTarget(target.name);
  const helm = helmReleases(value, deletions, objects);
  const isControl = namespace === context.store.namespace;
  const collected = {
    ...partition([...members, ...helm.secrets], reasonOf),
    contents: ownedClaims(deletions, objects).map(({ live }) => live),
    rules,
    warnings: [...helm.warnings, ...gapsOf([listing], MAY_STAY)],
    blockers: isControl ? [mustStay(namespace, "it is Offshoot's control namespace")] : [],
  };
  return withExternals(collected, await releaseExternals(context.cluster, lister, helm.releases));
}

/** Where kinds could not be listed, the records still say whether one of our environments lives there. */
async function tenantOf({ store }: Context, namespace: string, seen: Listing): Promise<string | undefined> {
  if (seen.forbidden.length + seen.unanswered.length === 0) return undefined;
  for (const stored of await store.records.objects()) {
    try {
      const head = decodeRecord(stored);
      if (head.namespace === namespace && head.intent !== "deleted")
        return `the managed environment ${head.name} is in it`;
    } catch {
      return `not all in it can be listed, and the record in ${labelOf(stored)} cannot be read`;
    }
  }
  return undefined;
}

async function inspectNamespace(
  context: Context,
  namespace: KubeObject,
  lister: Lister,
  isLeftover?: IsLeftover,
): Promise<{ reason: string | undefined; contents: KubeObject[]; warnings: Problem[] }> {
  const { name } = namespace.metadata;
  const listing = await lister.all({ namespace: name });
  const reason =
    reasonToSpareNamespace(namespace, listing.objects, protectedNamespaces(context), isLeftover) ??
    (await tenantOf(context, name, listing));
  const contents = listing.objects.filter((object) => !isDerived(object) || object.kind === "PersistentVolumeClaim");
  return { reason, contents, warnings: reason ? [] : gapsOf([listing], GO_UNSEEN) };
}

async function namespaceMembers(context: Context, name: string, namespace: string, lister: Lister): Promise<Members> {
  const live = await context.cluster.get(namespaceRef(namespace));
  const rules = live ? namespaceRules(context.projects.discover, namespace, live.metadata.labels ?? {}) : [];
  if (!live || rules.length === 0) throw noSuchTarget(name);
  const { reason, contents, warnings } = await inspectNamespace(context, live, lister);
  const collected = { ...partition([live], () => reason), rules, warnings };
  if (reason) return { ...collected, blockers: [mustStay(namespace, reason, [live, ...contents])] };
  const outside = await releaseExternals(context.cluster, lister, releasesIn(namespace, contents), [live]);
  return withExternals({ ...collected, contents }, outside);
}

async function leftoverMembers(context: Context, name: string, environment: string, lister: Lister): Promise<Members> {
  const labelSelector = `${leftoverSelector(context)},${labelKeys.environment}=${environment}`;
  const listing = await lister.all({ labelSelector, fallback: namespacesInUse(context) });
  const isLeftover = await leftoverTest(context, environment);
  const left = listing.objects.filter((object) => isLeftover(object) && !isDerived(object));
  const home = left.find(({ kind, metadata }) => kind === "Namespace" && metadata.name === environment);
  const inside = home && (await inspectNamespace(context, home, lister, isLeftover));
  const loose = left.filter(({ metadata }) => !inside || inside.reason || metadata.namespace !== environment);

  const sets = loose.filter((object) => object.kind === "StatefulSet" && !reasonToSpare(object, isLeftover));
  const claims = await pLimit(1).map(sets, async (set) => {
    const { namespace = "", creationTimestamp: since = "" } = set.metadata;
    const made = claimsMadeBy([set], (await lister.namespace(namespace)).objects);
    return made.filter(
      ({ metadata }) => (metadata.creationTimestamp ?? "") >= since && !metadata.labels?.[labelKeys.id],
    );
  });
  const collected = partition([...loose, ...claims.flat()], (object) => {
    if (object === home) return inside?.reason;
    if (object.metadata.namespace === context.store.namespace) return "it is in Offshoot's control namespace";
    return reasonToSpare(object, isLeftover) ?? reasonToSpareClusterWide(object);
  });
  if (collected.deletions.length === 0) throw noSuchTarget(name);
  const warnings = [...(inside?.warnings ?? []), ...gapsOf([listing], MAY_STAY)];
  return { ...collected, contents: inside && !inside.reason ? inside.contents : [], warnings };
}

/** Reads from the cluster, never from memory. Throws `no-such-environment` if nothing of it is there. */
export function collectMembers(context: Context, target: UnmanagedTarget, lister: Lister): Promise<Members> {
  switch (target.type) {
    case "group":
      return groupMembers(context, target, lister);
    case "namespace":
      return namespaceMembers(context, target.name, target.namespace, lister);
    case "leftover":
      return leftoverMembers(context, target.name, target.environment, lister);
  }
}
