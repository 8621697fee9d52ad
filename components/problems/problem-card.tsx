"use client";
import clsx from "clsx";
import { ChevronDown, Copy } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Callout, type CalloutTone } from "@/components/ui/callout";
import { copyText } from "@/components/ui/copy";
import { Prose } from "@/components/ui/prose";
import { ShowMore } from "@/components/ui/show-more";
import type { Problem } from "@/lib/model/problem";

function placeOf({ object, container, file, line, field }: Problem): string {
  const source = file && line ? `${file}, line ${line}` : file;
  return [object, container && `container ${container}`, source, field].filter(Boolean).join(" · ");
}

function ProblemCard({ problem, tone, action }: { problem: Problem; tone: CalloutTone; action: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  // Where there is evidence, the field's long path goes behind the same button.
  const hasEvidence = problem.evidence.length > 0;
  const place = placeOf(hasEvidence ? { ...problem, field: undefined } : problem);
  const evidence = [...problem.evidence, ...(hasEvidence && problem.field ? [`Field: ${problem.field}`] : [])];
  const text = [problem.message, place, ...evidence, problem.fix].filter(Boolean).join("\n");
  return (
    <Callout tone={tone}>
      <p className={clsx("font-medium", tone === "bad" && "text-base leading-5")}>
        <Prose>{problem.message}</Prose>
      </p>
      <p>
        <Prose>{problem.fix}</Prose>
      </p>
      <div className="-mb-1 flex flex-wrap items-center justify-between gap-x-4">
        <p className="min-w-0 flex-1 basis-96 py-1 font-mono text-xs text-muted">{place}</p>
        <div className="-mx-1.5 flex flex-wrap items-center gap-1">
          {hasEvidence && (
            <Button look="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
              Evidence <ChevronDown className={clsx(open && "rotate-180")} />
            </Button>
          )}
          {action}
          <Button look="quiet" icon={Copy} onClick={() => void copyText(text, "the problem")}>
            Copy
          </Button>
        </div>
      </div>
      {open && (
        <pre className="mt-2 rounded-md border bg-surface p-3 text-xs leading-5 whitespace-pre-wrap">
          {evidence.join("\n")}
        </pre>
      )}
    </Callout>
  );
}

interface Props {
  label: string;
  problems: Problem[];
  tone: CalloutTone;
  actionFor?: (problem: Problem) => ReactNode;
}

export function ProblemList({ label, problems, tone, actionFor }: Props): ReactNode {
  if (problems.length === 0) return null;
  return (
    <section aria-label={label} className="space-y-2">
      <ShowMore items={problems} step={5} noun="other">
        {(shown) =>
          shown.map((problem, index) => (
            <ProblemCard
              key={`${problem.code} ${problem.object} ${index}`}
              problem={problem}
              tone={tone}
              action={actionFor?.(problem)}
            />
          ))
        }
      </ShowMore>
    </section>
  );
}
