"use client";
import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { StatusIcon } from "@/components/ui/status";
import { ClockTime, RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail, Status, TimelineEntry } from "@/lib/model/environment";
import type { Operation, Step } from "@/lib/model/operation";
import { capitalise, countReady } from "@/lib/model/text";
import { DriftSection } from "./drift";
import { Problems } from "./problems";
import { Workloads } from "./workloads";

const stepStatus: Record<Step["state"], Status> = { running: "deploying", done: "ready", failed: "failed" };

function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function Steps({ operation, environment }: { operation: Operation; environment: EnvironmentDetail }): ReactNode {
  const { workloads, status } = environment;
  const progress = countReady(workloads);
  // Nobody waited for the end of this one, and a row of ticks would look like success.
  const unfollowed = operation.outcome === "applied" && workloads.length > 0;
  const steps: Step[] = unfollowed
    ? [
        ...operation.steps.filter(({ name }) => name !== "follow"),
        { name: "follow", state: "running", detail: progress },
      ]
    : operation.steps;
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
        {steps.map(({ name, state, detail, milliseconds }) => {
          // The record has only the count at the verdict, and an environment goes on changing after that.
          const following = name === "follow" && state !== "done" && operation.type !== "teardown";
          return (
            <li key={name} className="flex gap-1.5">
              <StatusIcon status={following ? status : stepStatus[state]} className="mt-[3px]" />
              <span className="min-w-0 wrap-anywhere">
                <span className="sr-only">{following ? status : state}: </span>
                {following && workloads.length > 0 ? progress : detail}{" "}
                {milliseconds !== undefined && !following && (
                  <span className="ml-0.5 text-xs whitespace-nowrap text-muted tabular-nums">
                    {duration(milliseconds)}
                  </span>
                )}
              </span>
            </li>
          );
        })}
      </ol>
    </Section>
  );
}

function Timeline({ entries }: { entries: TimelineEntry[] }): ReactNode {
  return (
    <Section title="Timeline" aside={entries.length > 1 && "Newest first"}>
      {entries.length === 0 && (
        <p className="p-4 text-muted">Nothing has happened lately. The cluster forgets events after a while.</p>
      )}
      <ShowMore items={entries.toReversed()} step={12} noun="event">
        {(shown) => (
          <ol className="py-1.5 empty:hidden">
            {shown.map(({ id, time, type, object, reason, message, count }) => (
              <li key={id} className="flex gap-3 px-4 py-1.5">
                <ClockTime time={time} />
                <div className="min-w-0 flex-1 wrap-anywhere">
                  <p className="flex flex-wrap items-center gap-x-2">
                    <span className={clsx("flex items-center gap-1 font-medium", type === "warning" && "text-warn")}>
                      {type === "warning" && <TriangleAlert role="img" aria-label="Warning" />}
                      {reason}
                    </span>
                    <span className="text-xs text-muted">
                      {object}
                      {count > 1 && ` · ${count} times`}
                    </span>
                  </p>
                  <p className="text-xs leading-5 text-muted">{message}</p>
                </div>
              </li>
            ))}
          </ol>
        )}
      </ShowMore>
    </Section>
  );
}

export function RolloutTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const [operation] = environment.operations;
  return (
    <>
      {operation && <Steps operation={operation} environment={environment} />}
      <div className="grid items-start gap-4 lg:grid-cols-2 lg:grid-rows-[auto_1fr]">
        <Workloads environment={environment} />
        {/* Warnings come and go during a rollout, so they stay clear of its progress. */}
        <div className="min-w-0 space-y-4 lg:row-span-2">
          <Problems environment={environment} of="warnings" />
          <Timeline entries={environment.timeline} />
        </div>
        {/* It arrives last, so it has nothing below it to push away. */}
        <DriftSection environment={environment} />
      </div>
    </>
  );
}
