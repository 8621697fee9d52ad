import { resolveParameters } from "@/lib/config/parameters";
import type { Cluster } from "@/lib/kube/cluster";
import { annotationKeys } from "@/lib/kube/labels";
import { keyOf, type KubeObject } from "@/lib/kube/object";
import { setAt } from "@/lib/kube/path";
import { allComponents, headOf } from "@/lib/model/component-commits";
import type { Context } from "@/lib/operations/context";
import type { Draft, Rendered } from "@/lib/operations/deploy/draft";
import type { Written } from "@/lib/operations/deploy/written";
import type { Target } from "@/lib/operations/target";
import { inParallel } from "@/lib/stack/concurrency";
import type { Desired } from "@/lib/stack/prepare/prepare";
import { provenancesOf, type Provenance } from "@/lib/stack/provenance";
import { Redactor } from "@/lib/stack/redactor";
import { isOurs, isOwnNamespace, isPatch } from "@/lib/stack/stack";
import { secretNamesOf, secretValuesOf } from "@/lib/store/secret-parameters";

/** In characters, of one parameter's value. */
const LONGEST_VALUE = 200;

function provenanceOf({ actor, clock }: Context, target: Target, rendered: Rendered): Provenance | undefined {
  const { projectName: project, branch, record, leftover } = target;
  if (project === null) return undefined;
  const { commit, components, uploaded, helm, url, stored } = rendered;
  const defaults = resolveParameters(target.project, {}, {}).values;
  const redactor = new Redactor(secretValuesOf(rendered));
  const chosen = Object.entries(rendered.parameters).filter(([name, value]) => value !== (defaults[name] ?? ""));
  const isPlain = ([name, value]: [string, string]): boolean =>
    !secretNamesOf(rendered).includes(name) && value.length <= LONGEST_VALUE && redactor.text(value) === value;
  const [plain, withheld] = [chosen.filter(isPlain), chosen.filter((each) => !isPlain(each))];
  const images = Object.keys({ ...stored?.images, ...rendered.images });
  const { owner = actor.name, ownerId, ownedByAuthor } = record ?? leftover?.owner ?? { ownerId: actor.id };
  return {
    at: clock.now(),
    project,
    branch,
    commit,
    commits: components && Object.fromEntries(allComponents(rendered).map((each) => [each.name, headOf(each)])),
    parameters: plain.length > 0 ? Object.fromEntries(plain) : undefined,
    withheld: withheld.length > 0 ? withheld.map(([name]) => name) : undefined,
    brought: uploaded || images.length > 0 || (helm ?? url) !== undefined || undefined,
    cloned:
      rendered.cloned ||
      [...target.stack.inventory.values()].some(({ run }) => run?.cloned) ||
      leftover?.provenance?.cloned ||
      undefined,
    owner: { owner, ownerId, ownedByAuthor },
  };
}

/** Annotates a project's objects, in place. The annotation alone never makes an object change. */
export function addProvenance(context: Context, target: Target, rendered: Rendered, desired: Desired[]): void {
  const provenance = provenanceOf(context, target, rendered);
  if (!provenance) return;
  const text = JSON.stringify(provenance);
  for (const { manifest, object } of desired)
    if (!isPatch(manifest.object)) setAt(object, ["metadata", "annotations", annotationKeys.provenance], text);
}

/** After a switch of branch or project, tells the objects that the deploy did not write. Otherwise the old one would get them. */
export async function moveProvenance(
  cluster: Cluster,
  { target: { record, leftover, branch, stack }, decisions, removals }: Draft,
  { applied, done }: Written,
): Promise<void> {
  if (record ? record.branch === branch : !leftover) return;
  const [wanted] = provenancesOf(decisions.map(({ body }) => body));
  const annotations = { [annotationKeys.provenance]: wanted ? JSON.stringify(wanted) : null };
  const isStale = (object: KubeObject): boolean => {
    const [found] = provenancesOf([object]);
    return found?.project !== wanted?.project || found?.branch !== wanted?.branch;
  };
  await inParallel([...decisions, ...removals], async ({ ref, live }) => {
    const object = applied.get(keyOf(ref)) ?? live;
    if (!object || done.has(keyOf(ref)) || !isOurs(stack, object) || !isStale(object)) return;
    // With a second manager, a cluster-scoped object would pass for one that was adopted.
    if (!ref.namespace && !isOwnNamespace(stack, ref)) return;
    const patch = { metadata: { uid: object.metadata.uid, annotations } };
    // The environment runs as well without it, so a refusal must not fail the deploy.
    await cluster.patch(ref, "merge", patch, { manager: "offshoot-inventory" }).catch(() => undefined);
  });
}

/** Puts the owner into a launch's objects, in place. A request's author is known only after the plan. */
export function setProvenanceOwner({ decisions }: Draft, { owner, ownerId, ownedByAuthor }: Provenance["owner"]): void {
  for (const { body } of decisions) {
    const [provenance] = provenancesOf([body]);
    const text = provenance && JSON.stringify({ ...provenance, owner: { owner, ownerId, ownedByAuthor } });
    if (text) setAt(body, ["metadata", "annotations", annotationKeys.provenance], text);
  }
}
