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
import { claimsMadeBy, helmReleases, releasesIn } from "./companions";
import {
  isDerived,
  protectedNamespaces,
  reasonToSpare,
  reasonToSpareClusterWide,
  reasonToSpareNamespace,
} from "./guards";
import type { IsLeftover } from "./guards";
import { outsideOfReleases, type Outside } from "./helm-release";
import { leftoverSelector, leftoverTest, namespacesInUse } from "./leftovers";
import { namespaceRules, noSuchTarget, type UnmanagedTarget } from "./target";

/** What the cluster has of a target now, and what would become of it. */
export interface Gathered {
  /** The objects that the teardown sends a delete request for. */
  doomed: KubeObject[];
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

function sort(objects: KubeObject[], reasonOf: (object: KubeObject) => string | undefined): Gathered {
  const gathered: Gathered = { doomed: [], contents: [], spared: [], warnings: [], blockers: [] };
  for (const object of new Set(objects)) {
    const reason = reasonOf(object);
    if (reason) gathered.spared.push({ object, reason });
    else gathered.doomed.push(object);
  }
  return gathered;
}

function withOutside(gathered: Gathered, { objects, warnings }: Outside): Gathered {
  return {
    ...gathered,
    doomed: [...gathered.doomed, ...objects.flatMap(({ object, reason }) => (reason ? [] : object))],
    spared: [...gathered.spared, ...objects.flatMap(({ object, reason }) => (reason ? { object, reason } : []))],
    warnings: [...gathered.warnings, ...warnings],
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

async function gatherGroup(
  context: Context,
  target: UnmanagedTarget & { type: "group" },
  lister: Lister,
): Promise<Gathered> {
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
  const isOthers = (object: KubeObject): boolean =>
    valuesOf(object).length > 0 && !valuesOf(object).includes(value) && !made.includes(object);
  const reasonOf = (object: KubeObject): string | undefined =>
    reasonToSpare(object) ??
    ownsKept(object) ??
    (inUse.has(object) ? "it belongs to a StatefulSet that stays" : undefined) ??
    (isOthers(object) ? "its label names another group" : undefined);
  const members = [...labelled, ...made];
  const doomed = members.filter((object) => !reasonOf(object));
  if (doomed.length === 0) throw noSuchTarget(target.name);
  const helm = helmReleases(value, doomed, objects);
  const isControl = namespace === context.store.namespace;
  const gathered = {
    ...sort([...members, ...helm.secrets], reasonOf),
    contents: ownedClaims(doomed, objects).map(({ live }) => live),
    rules,
    warnings: [...helm.warnings, ...gapsOf([listing], MAY_STAY)],
    blockers: isControl ? [mustStay(namespace, "it is Offshoot's control namespace")] : [],
  };
  return withOutside(gathered, await outsideOfReleases(context.cluster, lister, helm.releases));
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

async function lookInto(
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

async function gatherNamespace(context: Context, name: string, namespace: string, lister: Lister): Promise<Gathered> {
  const live = await context.cluster.get(namespaceRef(namespace));
  const rules = live ? namespaceRules(context.projects.discover, namespace, live.metadata.labels ?? {}) : [];
  if (!live || rules.length === 0) throw noSuchTarget(name);
  const { reason, contents, warnings } = await lookInto(context, live, lister);
  const gathered = { ...sort([live], () => reason), rules, warnings };
  if (reason) return { ...gathered, blockers: [mustStay(namespace, reason, [live, ...contents])] };
  const outside = await outsideOfReleases(context.cluster, lister, releasesIn(namespace, contents), [live]);
  return withOutside({ ...gathered, contents }, outside);
}

async function gatherLeftover(context: Context, name: string, environment: string, lister: Lister): Promise<Gathered> {
  const labelSelector = `${leftoverSelector(context)},${labelKeys.environment}=${environment}`;
  const listing = await lister.all({ labelSelector, fallback: namespacesInUse(context) });
  const isLeftover = await leftoverTest(context, environment);
  const left = listing.objects.filter((object) => isLeftover(object) && !isDerived(object));
  const home = left.find(({ kind, metadata }) => kind === "Namespace" && metadata.name === environment);
  const inside = home && (await lookInto(context, home, lister, isLeftover));
  const loose = left.filter(({ metadata }) => !inside || inside.reason || metadata.namespace !== environment);

  const sets = loose.filter((object) => object.kind === "StatefulSet" && !reasonToSpare(object, isLeftover));
  const claims = await pLimit(1).map(sets, async (set) => {
    const { namespace = "", creationTimestamp: since = "" } = set.metadata;
    const made = claimsMadeBy([set], (await lister.namespace(namespace)).objects);
    return made.filter(
      ({ metadata }) => (metadata.creationTimestamp ?? "") >= since && !metadata.labels?.[labelKeys.id],
    );
  });
  const gathered = sort([...loose, ...claims.flat()], (object) => {
    if (object === home) return inside?.reason;
    if (object.metadata.namespace === context.store.namespace) return "it is in Offshoot's control namespace";
    return reasonToSpare(object, isLeftover) ?? reasonToSpareClusterWide(object);
  });
  if (gathered.doomed.length === 0) throw noSuchTarget(name);
  const warnings = [...(inside?.warnings ?? []), ...gapsOf([listing], MAY_STAY)];
  return { ...gathered, contents: inside && !inside.reason ? inside.contents : [], warnings };
}

/** Reads from the cluster, never from memory. Throws `no-such-environment` if nothing of it is there. */
export function gather(context: Context, target: UnmanagedTarget, lister: Lister): Promise<Gathered> {
  switch (target.type) {
    case "group":
      return gatherGroup(context, target, lister);
    case "namespace":
      return gatherNamespace(context, target.name, target.namespace, lister);
    case "leftover":
      return gatherLeftover(context, target.name, target.environment, lister);
  }
}
