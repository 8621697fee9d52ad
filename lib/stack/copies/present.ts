import type { KubeObject } from "@/lib/kube/object";
import { formatPath, mapAt, valueAt } from "@/lib/kube/path";
import { printYaml } from "@/lib/manifests/yaml/print";
import { objectLabel } from "@/lib/model/names";
import { HIDDEN, type Action, type Change, type FieldChange, type Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";
import { copyRef, type Copy, type Holder } from "./copy";

const sections = ["data", "binaryData"];

/** What a plan does about one copy. */
export interface CopyStep {
  copy: Copy;
  action: Action;
  note: string;
  /** The environment has a share in it afterwards. */
  holds?: boolean;
  source?: KubeObject;
  live?: KubeObject;
}

/** The copy with its keys and none of its values. A ConfigMap's are hidden too: they come from another namespace. */
export function outlineOf(copy: Copy, holder: Holder, source: KubeObject): KubeObject {
  const { apiVersion, kind, namespace, name } = copyRef(copy, holder);
  const hidden = sections.flatMap((section) => {
    const keys = Object.keys(mapAt(source, [section]) ?? {});
    return keys.length > 0 ? [[section, Object.fromEntries(keys.map((key) => [key, HIDDEN]))]] : [];
  });
  return { apiVersion, kind, metadata: { name, namespace }, type: source.type, ...Object.fromEntries(hidden) };
}

function changedKeys(live: KubeObject, source: KubeObject): FieldChange[] {
  return sections.flatMap((section) =>
    Object.keys({ ...mapAt(live, [section]), ...mapAt(source, [section]) }).flatMap((key) => {
      const [before, after] = [live, source].map((object) => valueAt(object, [section, key]));
      if (before === after) return [];
      const hide = (value: unknown): string | null => (value === undefined ? null : HIDDEN);
      return { path: formatPath([section, key]), before: hide(before), after: hide(after), hidden: true };
    }),
  );
}

function toChange({ copy, action, note, source, live }: CopyStep, holder: Holder): Change {
  return {
    action,
    ...copyRef(copy, holder),
    consequences: [note],
    consent: null,
    fields: action === "update" && live && source ? changedKeys(live, source) : [],
    ...(action === "create" && source && { yaml: printYaml(outlineOf(copy, holder, source)) }),
  };
}

/** Adds the copies to what a plan shows. */
export function withCopies(
  { summary, changes }: Pick<Plan, "summary" | "changes">,
  steps: CopyStep[],
  holder: Holder,
): Pick<Plan, "summary" | "changes"> {
  const sentence = (actions: Action[], write: (list: string) => string): string[] => {
    const names = steps.filter(({ action }) => actions.includes(action)).map(({ copy }) => objectLabel(copy));
    return names.length > 0 ? [write(enumerate(names))] : [];
  };
  return {
    summary: [
      ...summary,
      ...sentence(["delete"], (list) => `Deletes the copy of ${list}.`),
      ...sentence(["create", "update"], (list) => `Copies ${list}.`),
    ],
    changes: [...changes, ...steps.map((step) => toChange(step, holder))],
  };
}
