"use client";
import type { SetValues } from "nuqs";
import { useId, type ReactNode } from "react";
import { ClusterPicker } from "@/components/clusters/cluster-picker";
import { useOverview } from "@/components/data/live";
import { useSettled } from "@/components/data/use-settled";
import { ProjectPicker } from "./project-picker";
import { Picker } from "@/components/ui/menu";
import { SearchField } from "@/components/ui/search-field";
import { Segmented } from "@/components/ui/segmented";
import { StatusLabel } from "@/components/ui/status";
import { listedStatuses, selectorFault, type filterSearch, type Filters } from "./filters";

interface Props {
  filters: Filters;
  onChange: SetValues<typeof filterSearch>;
  labelKeys: string[];
}

export function Toolbar({ filters, onChange, labelKeys }: Props): ReactNode {
  const { clusters } = useOverview();
  const faultId = useId();
  // A selector is wrong for most of the time that it takes to type one.
  const fault = useSettled(filters.q, 600) === filters.q ? selectorFault(filters.q) : undefined;
  const groups = clusters
    ? [
        { value: "cluster", label: "Cluster" },
        ...labelKeys.map((key) => ({ value: key === "cluster" ? "label:cluster" : key, label: key })),
      ]
    : labelKeys.map((key) => ({ value: key, label: key }));
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <SearchField
        aria-label="Search, or a label selector"
        placeholder="Search, or label=value"
        aria-invalid={fault !== undefined}
        aria-describedby={fault && faultId}
        value={filters.q}
        onChange={({ target }) => void onChange({ q: target.value }, { history: filters.q ? "replace" : "push" })}
        className="flex-1 basis-52"
      />
      <Segmented
        label="Whose environments"
        value={filters.mine ? "mine" : "all"}
        choices={[
          { value: "mine", label: "Mine" },
          { value: "all", label: "All" },
        ]}
        onChange={(whose) => void onChange({ mine: whose === "mine" })}
      />
      <ProjectPicker value={filters.project} onChange={(project) => void onChange({ project })} />
      <ClusterPicker value={filters.cluster} onChange={(cluster) => void onChange({ cluster })} />
      <Picker
        label="Status"
        none="Any status"
        value={filters.status}
        choices={listedStatuses.map((status) => ({ value: status, label: <StatusLabel status={status} /> }))}
        onChange={(status) => void onChange({ status })}
      />
      <Picker
        label={clusters ? "Group by" : "Group by label"}
        none="No grouping"
        value={filters.group}
        choices={groups}
        onChange={(group) => void onChange({ group })}
      />
      {fault && (
        <p id={faultId} role="alert" className="w-full text-bad wrap-anywhere">
          {fault}
        </p>
      )}
    </div>
  );
}
