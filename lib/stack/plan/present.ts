import { annotationKeys, labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { requestedBy } from "@/lib/kube/requests";
import { withPlaceholders } from "@/lib/manifests/generated/fields";
import type { Action, Change, Plan } from "@/lib/model/plan";
import { mapInSlices } from "@/lib/model/time-slice";
import { canonicalJson, checksumOfLists } from "@/lib/stack/checksum";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Redactor } from "@/lib/stack/redactor";
import { isOurs, isOwnNamespace, type Stack } from "@/lib/stack/stack";
import { traitsOf } from "@/lib/kube/kinds";
import { CLAIM } from "./claims";
import { consequencesOf, losesData, summarise } from "./consequences";
import { managerOf } from "./managed-by";
import type { Consent, Decision, Removal, PlanStep } from "./step";
import { yamlOfEach } from "./yaml";

export interface Presentation {
  stack: Stack;
  redactor: Redactor;
  signal?: AbortSignal;
  isGiven(step: PlanStep, consent: Consent): boolean;
}

const order: Action[] = ["delete", "replace", "adopt", "patch", "update", "create", "keep", "unchanged"];

function toChange(step: PlanStep, { stack, redactor, isGiven }: Presentation, yaml: string | undefined): Change {
  const { action, ref, manifest, live, differences = [], consents = [] } = step;
  const missing = consents.find((consent) => !isGiven(step, consent));
  const foreign =
    live && action !== "create" && !isOurs(stack, live) && (manifest || step.entry?.adopted || step.entry?.patch);
  return {
    action,
    ...ref,
    fields: differences.map((difference) => redactor.field(ref, difference)),
    consequences: consequencesOf(step, stack).map((line) => redactor.text(line)),
    consent: missing ?? consents.at(-1) ?? null,
    ...(consents.length > 0 && { consented: !missing }),
    ...(foreign && { managedBy: managerOf(live).name }),
    ...(yaml && { yaml }),
    ...(losesData(step) && { losesData: true }),
    ...(losesData(step) && live && ref.kind === CLAIM.kind && { storage: requestedBy(live).storage }),
    ...(manifest?.file && { file: manifest.file, line: manifest.lineOf([]) }),
  };
}

/** A plan's steps as people see them, with secrets hidden. */
export async function present(
  steps: (Decision | Removal)[],
  presentation: Presentation,
): Promise<Pick<Plan, "summary" | "changes">> {
  const { stack, redactor, signal } = presentation;
  const shown = steps
    .filter(
      (step) => !("quiet" in step && step.quiet) && !(step.action === "unchanged" && isOwnNamespace(stack, step.ref)),
    )
    .sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action));
  const created = ({ action, manifest }: PlanStep): KubeObject | undefined =>
    action === "create" && manifest
      ? redactor.object(withPlaceholders(manifest.object, manifest.generated, "preview"))
      : undefined;
  const yamls = await yamlOfEach(shown, created, signal);
  const changes = await mapInSlices(shown.entries(), ([index, step]) => toChange(step, presentation, yamls[index]));
  return { summary: summarise(shown, stack), changes };
}

/**
 * Covers the actions, the rendered objects, the live UIDs and the values that would be overwritten. A new
 * environment's id is made up anew for each plan, so it is left out with the provenance, and generated values count as placeholders.
 */
export async function digestOf(
  key: string,
  subject: unknown,
  desired: Desired[],
  steps: (Decision | Removal)[],
): Promise<string> {
  const rendered = await mapInSlices(desired, (one) => {
    const object = withPlaceholders(one.object, one.manifest.generated, "digest");
    const labels = { ...object.metadata.labels, [labelKeys.id]: undefined };
    const { [annotationKeys.provenance]: provenance, ...others } = object.metadata.annotations ?? {};
    const annotations =
      provenance && Object.keys(others).length === 0 ? undefined : object.metadata.annotations && others;
    return canonicalJson({ ...object, metadata: { ...object.metadata, labels, annotations } });
  });
  const actions = steps
    .filter((step) => !("quiet" in step && step.quiet))
    .map(({ ref, action, live, differences = [], manifest, phases }) => {
      const name = keyOf(
        manifest?.generated ? refOf(withPlaceholders(manifest.object, manifest.generated, "digest")) : ref,
      );
      // What is left of a hook's last run may go at any moment.
      if (phases && (phases.length === 0 || traitsOf(ref).isRun)) return [name, phases];
      const overwritten = differences.map(({ path, before }) => [path, before]);
      // An object that is only waited for, or is left alone and removes itself, may go at any moment.
      const uid =
        action === "create" || (action === "unchanged" && ref.kind === "Job") ? undefined : live?.metadata.uid;
      return [name, [action, uid, overwritten]];
    });
  const lists = [rendered.sort(), (await mapInSlices(actions, canonicalJson)).sort()];
  return `sha256:${await checksumOfLists(key, subject, lists)}`;
}
