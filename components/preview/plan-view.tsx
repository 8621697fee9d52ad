"use client";
import { CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { CommitRanges } from "@/components/commits/commit-ranges";
import { LayoutSwitch } from "@/components/diff/value-diff";
import { ComponentList } from "@/components/environment/component-list";
import { ProblemList } from "@/components/problems/problem-card";
import { Prose } from "@/components/ui/prose";
import { Section } from "@/components/ui/section";
import { changesCluster, type Plan } from "@/lib/model/plan";
import { AllowBlock } from "./allow-block";
import { SkipChanges } from "./apply-bar";
import { ChangeList } from "./change-list";

function Consequences({ plan }: { plan: Plan }): ReactNode {
  const still = plan.blockers.length === 0 && !plan.changes.some(changesCluster);
  const grave = plan.changes.some(({ action }) => action === "delete" || action === "replace" || action === "adopt");
  const sentences = plan.summary.length === 0 && still ? ["No object changes."] : plan.summary;
  if (sentences.length === 0 || plan.blockers.length > 0) return null;
  const [Icon, colour] = grave
    ? [TriangleAlert, "text-warn"]
    : still
      ? [CircleCheck, "text-good"]
      : [Info, "text-muted"];
  return (
    <section aria-label="Consequences" className="card flex gap-2.5 px-4 py-3">
      <Icon className={`mt-[3px] size-4 ${colour}`} />
      <ul className="min-w-0 space-y-0.5 text-base wrap-anywhere">
        {sentences.map((sentence, index) => (
          <li key={index}>
            <Prose>{sentence}</Prose>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function PlanView({ plan }: { plan: Plan }): ReactNode {
  return (
    <>
      <ProblemList label="Blockers" tone="bad" problems={plan.blockers} />
      <AllowBlock yaml={plan.allowYaml} />
      <Consequences plan={plan} />
      {plan.launch && <ComponentList of={plan} />}
      {plan.commits && (
        <section aria-label="Commits" className="card px-3 py-2">
          <CommitRanges ranges={plan.commits} />
        </section>
      )}
      <ProblemList label="Warnings" tone="warn" problems={plan.warnings} />
      {plan.changes.length > 0 && <SkipChanges />}
      {plan.changes.length > 0 && (
        <Section title="Changes" aside={plan.changes.some((change) => change.fields.length > 0) && <LayoutSwitch />}>
          <ChangeList changes={plan.changes} />
        </Section>
      )}
    </>
  );
}
