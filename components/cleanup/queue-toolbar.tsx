"use client";
import type { SetValues } from "nuqs";
import { useId, type ReactNode } from "react";
import { ClusterPicker } from "@/components/clusters/cluster-picker";
import { useOverview } from "@/components/data/live";
import { useSettled } from "@/components/data/use-settled";
import { selectorFault } from "@/components/list/filters";
import { ProjectPicker } from "@/components/list/project-picker";
import { Picker } from "@/components/ui/menu";
import { SearchField } from "@/components/ui/search-field";
import { Segmented } from "@/components/ui/segmented";
import { reasonCodes } from "@/lib/model/cleanup-terms";
import { origins } from "@/lib/model/names";
import { count } from "@/lib/model/text";
import { isPeriod, type QueueSearch, type queueSearch } from "./filters";
import { originLabels, reasonLooks } from "./words";

const periods = [1, 3, 7, 14, 30].map((days) => ({ value: `${days}d`, label: count(days, "day") }));

interface Props {
  search: QueueSearch;
  onChange: SetValues<typeof queueSearch>;
}

export function QueueToolbar({ search, onChange }: Props): ReactNode {
  const { clusters } = useOverview();
  const faultId = useId();
  const fault = useSettled(search.q, 600) === search.q ? selectorFault(search.q) : undefined;
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <SearchField
        aria-label="Search, or a label selector"
        placeholder="Search, or label=value"
        aria-invalid={fault !== undefined}
        aria-describedby={fault && faultId}
        value={search.q}
        onChange={({ target }) => void onChange({ q: target.value }, { history: search.q ? "replace" : "push" })}
        className="flex-1 basis-52"
      />
      <Segmented
        label="Which environments"
        value={search.show}
        choices={[
          { value: "stale", label: "Stale" },
          { value: "all", label: "All" },
        ]}
        onChange={(show) => void onChange({ show })}
      />
      <ProjectPicker value={search.project} onChange={(project) => void onChange({ project })} />
      <ClusterPicker value={search.cluster} onChange={(cluster) => void onChange({ cluster })} />
      <Picker
        label="Reason"
        none="Any reason"
        value={search.reason}
        choices={reasonCodes.map((value) => ({ value, label: reasonLooks[value].label }))}
        onChange={(reason) => void onChange({ reason })}
      />
      <Picker
        label="Origin"
        none="Any origin"
        value={search.origin}
        choices={origins.map((value) => ({ value, label: originLabels[value] }))}
        onChange={(origin) => void onChange({ origin })}
      />
      <Picker
        label="Older than"
        none="Any age"
        value={isPeriod(search.olderThan) ? search.olderThan : null}
        choices={periods}
        onChange={(olderThan) => void onChange({ olderThan })}
      />
      {clusters && (
        <Picker
          label="Group by"
          none="No grouping"
          value={search.group}
          choices={[{ value: "cluster", label: "Cluster" }]}
          onChange={(group) => void onChange({ group })}
        />
      )}
      {search.olderThan && !isPeriod(search.olderThan) && (
        <p role="alert" className="w-full text-bad wrap-anywhere">
          “{search.olderThan}” in the address is not an age such as 14d or 2w, so every age is shown. Choose one under
          Older than.
        </p>
      )}
      {fault && (
        <p id={faultId} role="alert" className="w-full text-bad wrap-anywhere">
          {fault}
        </p>
      )}
    </div>
  );
}
