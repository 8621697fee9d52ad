"use client";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ActionTag } from "@/components/preview/action-tag";
import { ProblemList } from "@/components/problems/problem-card";
import { Callout } from "@/components/ui/callout";
import { Prose } from "@/components/ui/prose";
import { ShowMore } from "@/components/ui/show-more";
import { objectLabel } from "@/lib/model/names";
import { KEPT_OBJECT, type Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";
import { ConfirmPlan } from "./confirm-plan";
import { ReasonField } from "./reason-field";

function storedData(plan: Plan): string[] {
  return plan.changes.filter((change) => change.losesData).map(objectLabel);
}

function Consequences({ plan }: { plan: Plan }): ReactNode {
  const data = storedData(plan);
  // Stored data has a box of its own.
  const summary = plan.summary.filter((sentence) => data.length === 0 || !sentence.includes("stored data"));
  const changes = plan.changes.toSorted((a, b) => Number(b.losesData ?? false) - Number(a.losesData ?? false));
  // Their own fix leads to this very dialog.
  const warnings = plan.warnings.map((warning) =>
    warning.code === KEPT_OBJECT ? { ...warning, fix: "Save what it holds, and then tick the box above." } : warning,
  );
  return (
    <>
      <p className="text-muted">
        <Prose>{summary.join(" ")}</Prose>
      </p>
      {data.length > 0 && (
        <Callout tone="warn">
          <p className="font-medium">Stored data is deleted for good</p>
          <p>It is in {enumerate(data)}.</p>
        </Callout>
      )}
      <ProblemList label="Warnings" tone="warn" problems={warnings} />
      <div className="card overflow-hidden empty:hidden">
        {changes.length > 0 && (
          <ShowMore items={changes} step={50} noun="object">
            {(shown) => (
              <ul aria-label="Objects" className="divide-y">
                {shown.map((change, index) => (
                  <li key={index} className="flex items-start gap-2.5 px-3 py-1.5">
                    <ActionTag action={change.action} />
                    <span className="flex min-w-0 flex-1 flex-wrap justify-between gap-x-3 wrap-anywhere">
                      {objectLabel(change)} <span className="text-muted">{change.consequences.join(" · ")}</span>
                    </span>
                  </li>
                ))}
              </ul>
            )}
          </ShowMore>
        )}
      </div>
    </>
  );
}

function TeardownDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const [reason, setReason] = useState("");
  return (
    <ConfirmPlan
      name={name}
      verb="Tear down"
      plan={() => offshoot.planTeardown(name)}
      removes
      start={(seen) =>
        offshoot.start({ type: "teardown", name, request: { ...seen, reason: reason.trim() || undefined } })
      }
      onClose={onClose}
      height="h-104"
      field={<ReasonField value={reason} onChange={setReason} />}
    >
      {(plan) => <Consequences plan={plan} />}
    </ConfirmPlan>
  );
}

export function TeardownHost(): ReactNode {
  const [name, setName] = useDialogTarget("teardown");
  return name && <TeardownDialog key={name} name={name} onClose={() => setName(null)} />;
}
