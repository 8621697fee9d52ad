"use client";
import type { Operation } from "@/lib/model/operation";
import type { Problem } from "@/lib/model/problem";
import { usePageSearch } from "./use-page-search";
import { Button } from "@/components/ui/button";
import { ChevronRight, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { ProblemList } from "@/components/problems/problem-card";
import { Section } from "@/components/ui/section";
import { RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail, PodSummary } from "@/lib/model/environment";
import type { TestResult } from "@/lib/model/tests";
import { StepIcon } from "./steps";

const words: Record<TestResult["state"], string> = {
  pending: "not run",
  running: "running",
  passed: "passed",
  failed: "failed",
};

interface TestProps {
  result: TestResult;
  pods: PodSummary[];
  /** It stands alone, so its log is shown whatever its state. */
  alone?: boolean;
  word?: string;
}

function Test({ result: { object, state, log }, pods, alone, word = words[state] }: TestProps): ReactNode {
  const { open } = usePageSearch();
  const pod = pods.findLast(({ name, workload }) => (workload ?? `Pod/${name}`) === object)?.name;
  const line = (
    <>
      <StepIcon state={state} />
      <span className="min-w-0 flex-1 wrap-anywhere">
        {object} <span className="ml-1 text-muted">{word}</span>
      </span>
    </>
  );
  if (log.length === 0)
    return (
      <div className="flex gap-1.5 px-4 py-2.5">
        {line}
        {state === "running" && pod && (
          <span className="-my-1.5 -mr-2">
            <Button look="quiet" icon={ScrollText} onClick={() => open({ tab: "logs", pod })}>
              Follow log
            </Button>
          </span>
        )}
      </div>
    );
  return (
    <details open={alone ?? state === "failed"} className="group">
      <summary className="flex cursor-pointer gap-1.5 px-4 py-2.5 -outline-offset-2">
        {line}
        <span className="flex items-center gap-1 text-muted">
          Log <ChevronRight className="group-open:rotate-90" />
        </span>
      </summary>
      {/* Reversed, so that it opens at its end. */}
      <div
        role="group"
        tabIndex={0}
        aria-label={`Log of ${object}`}
        className="mx-4 mb-3 flex max-h-72 flex-col-reverse overflow-y-auto rounded-md bg-wash px-3 py-2"
      >
        <pre className="font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">{log.join("\n")}</pre>
      </div>
    </details>
  );
}

/** The log is shown whole below them, so the causes do not quote it again. */
function withoutLogged(problems: Problem[], log: string[]): Problem[] {
  const logged = new Set(log.map((line) => line.trim()));
  return problems.map((cause) => ({ ...cause, evidence: cause.evidence.filter((line) => !logged.has(line.trim())) }));
}

function Runner({ actor, startedAt }: Operation): ReactNode {
  return (
    <span className="wrap-anywhere">
      {actor} · <RelativeTime time={startedAt} />
    </span>
  );
}

/** The Job or CronJob that was last run again, with its log. */
export function LastRun({ environment: { jobRun, operations } }: { environment: EnvironmentDetail }): ReactNode {
  const run = operations.find(({ id }) => id === jobRun?.operation);
  if (!jobRun || !run) return null;
  const { workload: object, log } = jobRun;
  const state = run.outcome === "running" || run.outcome === "passed" ? run.outcome : "failed";
  return (
    <>
      <Section title="Run" aside={<Runner {...run} />}>
        <Test result={{ object, state, log }} pods={[]} alone word={state === "passed" ? "succeeded" : undefined} />
      </Section>
      <ProblemList label="Why the run failed" tone="bad" problems={withoutLogged(run.problems, log)} />
    </>
  );
}

/** The last run of a chart's tests, with their logs. */
export function Tests({ environment: { testRun, operations, pods } }: { environment: EnvironmentDetail }): ReactNode {
  if (!testRun) return null;
  const { results, problems } = testRun;
  const run = operations.find(({ type }) => type === "test");
  const aside = run && (
    <span className="wrap-anywhere">
      {run.actor} · <RelativeTime time={run.startedAt} />
    </span>
  );
  return (
    <>
      <ProblemList label="Why the tests failed" tone="bad" problems={problems} />
      {results.length > 0 && (
        <Section title="Tests" aside={aside}>
          <ul className="divide-y">
            {results.map((result) => (
              <li key={result.object}>
                <Test result={result} pods={pods} />
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
