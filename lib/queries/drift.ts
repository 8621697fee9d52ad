import type { Context } from "@/lib/operations/context";
import { draftDeploy } from "@/lib/operations/deploy/plan";
import { requireRecord } from "@/lib/operations/records";
import type { KubeObject, ManagedFieldsEntry } from "@/lib/kube/object";
import { startsWith, valueAt, type Path } from "@/lib/kube/path";
import type { Drift, DriftItem } from "@/lib/model/history";
import { objectLabel } from "@/lib/model/names";
import { isChanging } from "@/lib/model/writing";
import type { Difference } from "@/lib/stack/fields/diff";
import { childKeys, membersOf, nodeAt, pathOf } from "@/lib/stack/fields/field-set";
import { entriesOf, isByHand } from "@/lib/stack/fields/managers";
import { REPLICAS } from "@/lib/stack/plan/autoscaling";
import type { Decision } from "@/lib/stack/plan/step";
import type { Redactor } from "@/lib/stack/redactor";

/** A diff and `managedFields` may name one list item by different keys, so items are compared by what they are. */
function resolved(live: KubeObject, path: Path): Path {
  return path.map((segment, index) => {
    const list = valueAt(live, path.slice(0, index));
    return Array.isArray(list) ? list.indexOf(valueAt(list, [segment])) : segment;
  });
}

function writersOf(live: KubeObject, path: Path): ManagedFieldsEntry[] {
  const field = resolved(live, path);
  return entriesOf(live).filter(({ fieldsV1 }) =>
    membersOf(fieldsV1)
      .filter((member) => childKeys(nodeAt(fieldsV1, member)).length === 0)
      .map((member) => resolved(live, pathOf(member)))
      .some((owned) => startsWith(owned, field) || startsWith(field, owned)),
  );
}

function driftOf(decision: Decision, applied: boolean, redactor: Redactor): DriftItem[] {
  const { action, ref, live, differences = [], additions = [] } = decision;
  const object = objectLabel(ref);
  if (decision.phases) return [];
  if (action === "create") {
    return applied
      ? [{ object, type: "removed", path: null, expected: null, actual: null, manager: null, time: null }]
      : [];
  }
  const item = (type: DriftItem["type"], difference: Difference, by?: ManagedFieldsEntry): DriftItem => {
    const { path, before: actual, after: expected } = redactor.field(ref, difference);
    return { object, type, path, expected, actual, manager: by?.manager ?? null, time: by?.time ?? null };
  };
  const edits = differences.flatMap((difference) => {
    if (difference.before === undefined) return applied ? item("removed", difference) : [];
    const writers = live ? writersOf(live, difference.path) : [];
    const by = writers.find(isByHand);
    // Scaling to zero leaves the field without a manager.
    const scaled = writers.length === 0 && startsWith(difference.path, REPLICAS);
    return (by || scaled) && difference.after !== undefined ? item("changed", difference, by) : [];
  });
  return [
    ...edits,
    ...additions.map(({ path, value, entry }) => item("added", { path, before: value, after: undefined }, entry)),
  ];
}

/** What was changed by hand: the plan of the current revision against the cluster, with who wrote each field. */
export async function drift(context: Context, name: string): Promise<Drift> {
  const { revision, intent, failure, operations } = await requireRecord(context, name);
  if (intent !== "running") return { environment: name, revision, items: [] };
  const silent = { note: () => undefined };
  const { decisions, redactor } = await draftDeploy(context, { name, revision }, silent, { purpose: "drift" });
  // While an apply is unfinished, what is missing may never have been there.
  const applied = failure.length === 0 && !operations.some(isChanging);
  return { environment: name, revision, items: decisions.flatMap((decision) => driftOf(decision, applied, redactor)) };
}
