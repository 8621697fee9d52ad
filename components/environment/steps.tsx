"use client";
import clsx from "clsx";
import { CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { StatusIcon } from "@/components/ui/status";
import { RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail, Status } from "@/lib/model/environment";
import type { Operation, Step } from "@/lib/model/operation";
import type { TestsState } from "@/lib/model/tests";
import { capitalise, countReady } from "@/lib/model/text";

type StepState = Status | Step["state"] | "pending" | "progressing" | "passed";

const icons: Partial<Record<StepState, Status>> = {
  running: "deploying",
  progressing: "deploying",
  done: "ready",
  passed: "ready",
};

export function StepIcon({ state }: { state: StepState }): ReactNode {
  if (state === "pending") return <CircleDashed className="mt-[3px] text-muted" />;
  return <StatusIcon status={icons[state] ?? (state as Status)} className="mt-[3px]" />;
}

function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

interface Line {
  state: StepState;
  text: string;
  milliseconds?: number;
}

const testLines: Partial<Record<TestsState, Line>> = {
  due: { state: "pending", text: "Tests" },
  running: { state: "running", text: "Tests" },
  passed: { state: "passed", text: "Tests passed" },
  failed: { state: "failed", text: "Tests failed" },
};

function operationLines(operation: Operation, { workloads, status, checks = [] }: EnvironmentDetail): Line[] {
  const progress = countReady(workloads);
  // Nobody waited for the end of this one, and a row of ticks would look like success.
  const unfollowed = operation.outcome === "applied" && workloads.length > 0;
  const steps: Step[] = unfollowed
    ? [
        ...operation.steps.filter(({ name }) => name !== "follow"),
        { name: "follow", state: "running", detail: progress },
      ]
    : operation.steps;
  const isUpToChecks = checks.some(({ state }) => state === "progressing" || state === "failed");
  return steps.map(({ name, state, detail, milliseconds }) => {
    // The record has only the count at the verdict, and an environment goes on changing after that.
    const following = name === "follow" && state !== "done" && operation.type !== "teardown";
    if (!following) return { state, text: detail, milliseconds };
    return { state: isUpToChecks ? "done" : status, text: workloads.length > 0 ? progress : detail };
  });
}

/** An operation's steps, and after them the checks and the tests. */
export function Steps({ operation, environment }: { operation: Operation; environment: EnvironmentDetail }): ReactNode {
  const { checks = [], tests, status } = environment;
  const ofTests = tests && operation.type !== "test" && status !== "sleeping" && testLines[tests];
  const lines: Line[] = [
    ...operationLines(operation, environment),
    ...checks.map(({ path, state, detail }) => ({ state, text: state === "pending" ? path : `${path} ${detail}` })),
    ...(ofTests ? [ofTests] : []),
  ];
  return (
    <Section
      title={capitalise(operation.type)}
      aside={
        <span className="wrap-anywhere">
          {operation.revision !== undefined && `Revision ${operation.revision} · `}
          {operation.actor} · <RelativeTime time={operation.startedAt} />
        </span>
      }
    >
      <ol aria-label="Steps" className="flex flex-wrap gap-x-7 gap-y-1.5 px-4 py-3 max-sm:flex-col">
        {lines.map(({ state, text, milliseconds }, index) => (
          <li key={index} className="flex gap-1.5">
            <StepIcon state={state} />
            <span className={clsx("min-w-0 wrap-anywhere", state === "pending" && "text-muted")}>
              <span className="sr-only">{state}: </span>
              {text}{" "}
              {milliseconds !== undefined && (
                <span className="ml-0.5 text-xs whitespace-nowrap text-muted tabular-nums">
                  {duration(milliseconds)}
                </span>
              )}
            </span>
          </li>
        ))}
      </ol>
    </Section>
  );
}
