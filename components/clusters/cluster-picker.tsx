"use client";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Picker } from "@/components/ui/menu";

interface Props {
  value: string | null;
  onChange: (cluster: string | null) => void;
}

/** Without clusters it is there only to take away a filter that came with the address. */
export function ClusterPicker({ value, onChange }: Props): ReactNode {
  const { clusters } = useOverview();
  if (!clusters && !value) return null;
  const choices = (clusters ?? []).map(({ name }) => ({ value: name, label: name }));
  return <Picker label="Cluster" none="Any cluster" value={value} choices={choices} onChange={onChange} />;
}
