import type { ReactNode } from "react";
import { Tag, type Tone } from "@/components/ui/tag";
import type { Action, Change } from "@/lib/model/plan";

/** The gravest first. */
const actionTones: [Action, Tone][] = [
  ["delete", "bad"],
  ["replace", "warn"],
  ["adopt", "warn"],
  ["patch", "busy"],
  ["update", "busy"],
  ["create", "good"],
  ["keep", "plain"],
  ["unchanged", "plain"],
];

export function byAction(changes: Change[]): { action: Action; changes: Change[] }[] {
  return actionTones
    .map(([action]) => ({ action, changes: changes.filter((change) => change.action === action) }))
    .filter((group) => group.changes.length > 0);
}

export function ActionTag({ action, amount }: { action: Action; amount?: number }): ReactNode {
  return (
    <Tag
      tone={actionTones.find(([known]) => known === action)?.[1]}
      className={amount === undefined ? "min-w-14" : undefined}
    >
      {amount === undefined ? action : `${amount.toLocaleString("en")} ${action}`}
    </Tag>
  );
}
