"use client";
import type { SetValues } from "nuqs";
import type { ReactNode } from "react";
import { ClusterPicker } from "@/components/clusters/cluster-picker";
import { useOverview } from "@/components/data/live";
import { ProjectPicker } from "@/components/list/project-picker";
import { Picker } from "@/components/ui/menu";
import type { UsageSearch, usageSearch } from "./filters";

interface Props {
  search: UsageSearch;
  onChange: SetValues<typeof usageSearch>;
  labelKeys: string[];
}

const periods = [
  { value: "7d", label: "A week ago" },
  { value: "30d", label: "30 days ago" },
  { value: "90d", label: "90 days ago" },
  { value: "397d", label: "13 months ago" },
];

export function UsageToolbar({ search, onChange, labelKeys }: Props): ReactNode {
  const { clusters } = useOverview();
  const groupings = [
    { value: "project", label: "Project" },
    { value: "owner", label: "Owner" },
    ...(clusters ? [{ value: "cluster", label: "Cluster" }] : []),
    ...labelKeys.map((key) => ({ value: `label:${key}`, label: `Label ${key}` })),
  ];
  return (
    <div role="search" className="flex flex-wrap gap-2">
      <Picker label="By" value={search.by} choices={groupings} onChange={(by) => void onChange({ by })} />
      <Picker label="Since" value={search.since} choices={periods} onChange={(since) => void onChange({ since })} />
      <ProjectPicker value={search.project} onChange={(project) => void onChange({ project })} />
      <ClusterPicker value={search.cluster} onChange={(cluster) => void onChange({ cluster })} />
    </div>
  );
}
