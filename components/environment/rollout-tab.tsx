"use client";
import { LastRun, Tests } from "./tests";
import { Steps } from "./steps";
import { lastChangeOf } from "@/lib/model/writing";
import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { ClockTime } from "@/components/ui/time";
import type { EnvironmentDetail, TimelineEntry } from "@/lib/model/environment";
import { DriftSection } from "./drift";
import { Problems } from "./problems";
import { Workloads } from "./workloads";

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
  const operation = lastChangeOf(environment) ?? environment.operations[0];
  return (
    <>
      {operation && <Steps operation={operation} environment={environment} />}
      <LastRun environment={environment} />
      <Tests environment={environment} />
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
