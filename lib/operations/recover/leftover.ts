import { labelKeys } from "@/lib/kube/labels";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { OffshootError } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import type { DeployRequest } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import { actorMay } from "@/lib/operations/permit";
import type { Target } from "@/lib/operations/target";
import { environmentName } from "@/lib/sources/names";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { mayBeAdoptedElsewhere, selectorFor, wasMadeFor } from "@/lib/stack/leftover";
import { Lister } from "@/lib/stack/listing";
import { datedBy } from "@/lib/stack/plan/claims";
import { entryFor } from "@/lib/stack/plan/removals";
import { provenancesOf, type Provenance } from "@/lib/stack/provenance";
import { isAsleep } from "@/lib/stack/sleep/awake";
import { whereInstallStopped } from "./unfinished";

/** What the objects of an environment that has lost its record say of it. */
interface Leftover {
  id: string;
  /** Most have only their metadata. */
  objects: KubeObject[];
  /** Every kind could be listed. */
  complete: boolean;
  /** The newest first. */
  provenances: Provenance[];
  asleep: boolean;
}

/** All that was made under the same record as `seen`, an object of an environment whose record is gone. */
export async function readLeftover({ cluster, store }: Context, name: string, seen: KubeObject): Promise<Leftover> {
  const named = { name, controlNamespace: store.namespace };
  const id = seen.metadata.labels?.[labelKeys.id] ?? "";
  const listing = await new Lister(cluster).all({
    labelSelector: `${selectorFor(named)},${labelKeys.id}=${id}`,
    fallback: [seen.metadata.namespace ?? seen.metadata.name],
  });
  // The account may be able to get what it may not list.
  const listed = listing.objects.filter(({ metadata }) => metadata.uid !== seen.metadata.uid);
  const own = listing.objects.find(({ metadata }) => metadata.uid === seen.metadata.uid) ?? seen;
  const objects = [own, ...listed].filter((object) => wasMadeFor(named, object));
  const complete = listing.forbidden.length + listing.unanswered.length === 0;
  return { id, objects, complete, provenances: provenancesOf(objects), asleep: objects.some(isAsleep) };
}

/** Without provenance only the name can tell, if it is the one that is made for this project and branch. */
function isSameBranch({ stack, projectName, branch }: Target, { provenances }: Leftover): boolean {
  if (projectName === null) return false;
  if (!provenances[0]) return branch !== null && stack.name === environmentName({ name: projectName }, branch);
  return provenances.every(({ project }) => project === projectName) && provenances[0].branch === branch;
}

export function leftoverRefusal(name: string, why: string, how: string): OffshootError {
  return new OffshootError({
    class: "blocked",
    code: "leftover",
    message: `Nothing was changed. ${name} is a leftover: its objects are there, and its record is lost. ${why}`.trim(),
    fix: `${how} To delete it with its data, run \`offshoot teardown leftover_${name}\`.`,
  });
}

function checkClaim({ served }: Context, request: DeployRequest, target: Target, leftover: Leftover): void {
  const { name } = target.stack;
  const [newest] = leftover.provenances;
  if (forkNumber(target.branch) !== undefined || forkNumber(newest?.branch) !== undefined)
    throw leftoverRefusal(name, "None is recovered for a fork.", "Launch it anew once the leftover is gone.");
  if (isSameBranch(target, leftover)) return;
  if (served) {
    const why = newest ? "It is not of this project and branch." : "Nothing shows its project and branch.";
    const how = "Choose another name, or recover it with --adopt straight on the cluster.";
    throw leftoverRefusal(name, why, how);
  }
  if (request.options?.adopt) return;
  const why = newest ? `It ran ${newest.branch ?? "the manifests"} of ${newest.project}.` : "";
  throw leftoverRefusal(name, why, "Take it back, with its data, by adding --adopt.");
}

/** What may have been adopted is entered as such, so that a teardown only lets go of it. */
function entryOf(object: KubeObject, home: string): InventoryEntry {
  return datedBy(entryFor(object, mayBeAdoptedElsewhere(object, home) || undefined), object);
}

/** The target of a launch, with the id and the objects of the leftover that `seen` belongs to. Throws if it may not have them. */
export async function claimLeftover(
  context: Context,
  request: DeployRequest,
  target: Target,
  seen: KubeObject,
): Promise<Target> {
  const leftover = await readLeftover(context, target.stack.name, seen);
  checkClaim(context, request, target, leftover);
  const { id, objects, asleep } = leftover;
  const provenance = leftover.provenances[0]?.project === target.projectName ? leftover.provenances[0] : undefined;
  // A developer's launch must not change an environment and leave it somebody else's.
  const keepsOwner = provenance && actorMay(context.actor, "change", { project: target.projectName });
  const inventory = new Map(
    objects.map((object) => entryOf(object, target.stack.namespace)).map((entry) => [keyOf(entry), entry]),
  );
  // A clone is never installed, and another project's install is not this one's.
  const [newest] = leftover.provenances;
  const mayInstall = !newest || (provenance && !provenance.cloned);
  const unfinished = mayInstall ? await whereInstallStopped(context.cluster, target.stack, leftover) : undefined;
  return {
    ...target,
    stack: { ...target.stack, id, inventory },
    leftover: { asleep, unfinished, provenance, owner: keepsOwner ? provenance.owner : undefined },
  };
}
