"use client";
import Link from "next/link";
import { useState, type ReactNode } from "react";
import { useOffline } from "@/components/data/live";
import { Approval, unapproved } from "@/components/forge/approval";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Checkbox } from "@/components/ui/checkbox";
import { objectLabel } from "@/lib/model/names";
import { awaitsConsent, type Plan } from "@/lib/model/plan";
import { count } from "@/lib/model/text";

interface Props {
  plan: Plan;
  label: string;
  /** Why it cannot be applied, besides what the plan itself says. */
  refusal: string | undefined;
  busy: boolean;
  back: string;
  onApply: (consents: string[]) => void;
}

const applyBarId = "apply";

/** A skip link, since the Tab key would otherwise stop at every change. */
export function SkipChanges(): ReactNode {
  return (
    <button
      type="button"
      onClick={() => document.getElementById(applyBarId)?.focus({ preventScroll: true })}
      className="floating absolute px-3 py-2 not-focus:sr-only"
    >
      Skip the changes
    </button>
  );
}

export function ApplyBar({ plan, label, refusal, busy, back, onApply }: Props): ReactNode {
  const offline = useOffline(plan);
  const [given, setGiven] = useState<ReadonlySet<string>>(new Set());
  const [approved, setApproved] = useState(false);
  const toApprove = plan.needsApproval && plan.blockers.length === 0 ? (plan.forkCommit ?? plan.commit) : null;
  const needed = plan.blockers.length > 0 ? [] : plan.changes.filter(awaitsConsent);
  const missing = needed.filter((change) => !given.has(objectLabel(change))).length;
  const reason =
    (plan.blockers.length > 0 ? `Fix the ${plan.blockers.length === 1 ? "blocker" : "blockers"} first.` : undefined) ??
    refusal ??
    offline ??
    (toApprove && !approved ? unapproved : undefined) ??
    (missing > 0 ? `${count(missing, "change needs", "changes need")} your consent.` : undefined);

  function toggle(object: string): void {
    const next = new Set(given);
    if (!next.delete(object)) next.add(object);
    setGiven(next);
  }

  return (
    <div
      id={applyBarId}
      tabIndex={-1}
      className="outline-none sticky bottom-0 z-10 flex flex-wrap items-end gap-x-4 gap-y-2 rounded-lg border border-edge bg-raised p-2.5 shadow-float **:-scroll-mb-24"
    >
      {toApprove && (
        <div className="self-center">
          <Approval commit={toApprove} checked={approved} onChange={setApproved} />
        </div>
      )}
      {needed.length > 0 && (
        <fieldset className="max-h-36 min-w-0 flex-1 basis-72 self-center overflow-y-auto">
          <legend className="sr-only">Consent</legend>
          {needed.length > 3 && (
            <label className="flex cursor-pointer items-center gap-1.5 font-medium">
              <Checkbox
                checked={missing === 0}
                mixed={missing > 0 && missing < needed.length}
                onChange={() => setGiven(new Set(missing > 0 ? needed.map(objectLabel) : []))}
              />
              All {needed.length}
            </label>
          )}
          {needed.map((change, index) => (
            <label key={index} className="flex cursor-pointer items-center gap-1.5 wrap-anywhere">
              <Checkbox checked={given.has(objectLabel(change))} onChange={() => toggle(objectLabel(change))} />
              <span>
                {change.consent === "--adopt" ? "Adopt" : "Replace"}{" "}
                <span className="font-medium">{objectLabel(change)}</span>
                {change.managedBy && <span className="text-muted"> from {change.managedBy}</span>}
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <p className="mr-auto py-1.5 pl-1.5 text-muted">
        {reason ??
          (needed.length === 0 &&
            `Nothing changes until you ${plan.recovers ? "recover it" : plan.launch ? "launch" : "apply"}.`)}
      </p>
      <div className="ml-auto flex gap-2">
        <Link href={back} className={buttonStyle()}>
          Cancel
        </Link>
        <Button look="primary" busy={busy} refusal={reason} onClick={() => onApply([...given])}>
          {label}
        </Button>
      </div>
    </div>
  );
}
