"use client";
import clsx from "clsx";
import { memo, type ReactNode } from "react";
import { EnvironmentName, useFullTitle } from "@/components/environment/environment-name";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import type { ActivityEntry } from "@/lib/model/activity";
import { DEFAULT_CLUSTER } from "@/lib/model/cluster-names";
import { shortCommit } from "@/lib/model/text";
import { actionLabel, outcomeLooks } from "./words";

const grid =
  "grid grid-cols-[auto_minmax(0,1fr)_auto] items-baseline gap-x-2 px-3 lg:gap-x-4 " +
  "lg:grid-cols-[7rem_minmax(0,0.7fr)_5.5rem_minmax(0,1fr)_6rem_minmax(0,1.3fr)]";

const headings = ["When", "Who", "Action", "Environment", "Outcome", "Why, and what came of it"];

/** A detail names its times in ISO 8601, which is right for an export and hard on the eye. */
function Detail({ text }: { text: string }): ReactNode {
  return text.replace(/(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d\.\d{3}Z/g, "$1 $2 UTC");
}

interface RowProps {
  entry: ActivityEntry;
  onEnvironment: (name: string) => void;
}

const Row = memo(function Row({ entry, onEnvironment }: RowProps): ReactNode {
  const { time, actor, action, environment, project, commit, reason, outcome, detail } = entry;
  const fullTitle = useFullTitle();
  const named = environment !== null && { cluster: DEFAULT_CLUSTER, ...entry, name: environment };
  const look = outcomeLooks[outcome];
  return (
    <div role="row" className={clsx(grid, "border-t py-1.5 leading-6")}>
      <div role="cell" className="text-muted max-lg:col-start-3 max-lg:row-start-1 max-lg:text-right max-lg:text-xs">
        <RelativeTime time={time} />
      </div>
      <div role="cell" title={actor} className="truncate max-lg:col-start-2 max-lg:row-start-1 max-lg:text-muted">
        <span className="lg:hidden">by </span>
        {actor}
      </div>
      <div role="cell" className="truncate font-medium max-lg:col-start-1 max-lg:row-start-1">
        {actionLabel(action)}
      </div>
      <div role="cell" className="flex min-w-0 items-baseline gap-2 max-lg:col-[1/3]">
        {named ? (
          <button
            type="button"
            title={`Show only ${environment}`}
            onClick={() => onEnvironment(named.name)}
            aria-label={fullTitle(named)}
            className="min-w-0 rounded-sm hover:underline"
          >
            <EnvironmentName environment={named} />
          </button>
        ) : (
          <span className="truncate text-muted">{project ?? "Several"}</span>
        )}
        {commit && <span className="shrink-0 font-mono text-xs text-muted">{shortCommit(commit)}</span>}
      </div>
      <div role="cell" className="max-lg:text-right">
        <Tag tone={look.tone}>{look.label}</Tag>
      </div>
      <div role="cell" className="leading-5 wrap-anywhere max-lg:col-span-full">
        {reason && <Detail text={reason} />}
        {detail && (
          <span className="text-muted">
            {reason && " · "}
            <Detail text={detail} />
          </span>
        )}
      </div>
    </div>
  );
});

export function ActivityTable({
  entries,
  onEnvironment,
}: { entries: ActivityEntry[] } & Omit<RowProps, "entry">): ReactNode {
  return (
    <div role="table" aria-label="Activity" className="max-lg:*:nth-2:border-t-0">
      <div role="row" className={clsx(grid, "text-xs leading-9 font-medium text-muted max-lg:sr-only")}>
        {headings.map((heading) => (
          <div key={heading} role="columnheader">
            {heading}
          </div>
        ))}
      </div>
      {entries.map((entry) => (
        <Row key={entry.id} entry={entry} onEnvironment={onEnvironment} />
      ))}
    </div>
  );
}
