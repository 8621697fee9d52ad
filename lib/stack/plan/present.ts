import { stringify } from "yaml";
import { labelKeys } from "@/lib/kube/labels";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { requestedBy } from "@/lib/kube/requests";
import { withPlaceholders } from "@/lib/manifests/generated/fields";
import type { Action, Change, Plan } from "@/lib/model/plan";
import { canonicalJson, checksum } from "@/lib/stack/checksum";
import type { Desired } from "@/lib/stack/prepare/prepare";
import type { Redactor } from "@/lib/stack/redactor";
import { isOurs, isOwnNamespace, type Stack } from "@/lib/stack/stack";
import { traitsOf } from "@/lib/kube/kinds";
import { CLAIM } from "./claims";
import { consequencesOf, losesData, summarise } from "./consequences";
import { managerOf } from "./managed-by";
import type { Consent, Decision, Removal, PlanStep } from "./step";

export interface Presentation {
  stack: Stack;
  redactor: Redactor;
  isGiven(step: PlanStep, consent: Consent): boolean;
}

const order: Action[] = ["delete", "replace", "adopt", "patch", "update", "create", "keep", "unchanged"];

export function toYaml(object: KubeObject): string {
  // Kubernetes reads YAML 1.1, where an unquoted `yes` or `0644` is not text.
  return stringify(object, { lineWidth: 0, aliasDuplicateObjects: false, version: "1.1" });
}

function toChange(step: PlanStep, { stack, redactor, isGiven }: Presentation): Change {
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
    ...(action === "create" &&
      manifest && { yaml: toYaml(redactor.object(withPlaceholders(manifest.object, manifest.generated, "preview"))) }),
    ...(losesData(step) && { losesData: true }),
    ...(losesData(step) && live && ref.kind === CLAIM.kind && { storage: requestedBy(live).storage }),
    ...(manifest?.file && { file: manifest.file, line: manifest.lineOf([]) }),
  };
}

/** A plan's steps as people see them, with secrets hidden. */
export function present(steps: (Decision | Removal)[], presentation: Presentation): Pick<Plan, "summary" | "changes"> {
  const { stack } = presentation;
  const shown = steps
    .filter(
      (step) => !("quiet" in step && step.quiet) && !(step.action === "unchanged" && isOwnNamespace(stack, step.ref)),
    )
    .sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action));
  return { summary: summarise(shown, stack), changes: shown.map((step) => toChange(step, presentation)) };
}

/**
 * Covers the actions, the rendered objects, the live UIDs and the values that would be overwritten. A new
 * environment's id is made up anew for each plan, so it is left out, and generated values count as placeholders.
 */
export function digestOf(key: string, subject: unknown, desired: Desired[], steps: (Decision | Removal)[]): string {
  const rendered = desired.map((one) => {
    const object = withPlaceholders(one.object, one.manifest.generated, "digest");
    const labels = { ...object.metadata.labels, [labelKeys.id]: undefined };
    return canonicalJson({ ...object, metadata: { ...object.metadata, labels } });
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
  return `sha256:${checksum(key, [subject, rendered.sort(), actions.map(canonicalJson).sort()])}`;
}
