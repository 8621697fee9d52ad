"use client";
import type { ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Picker } from "@/components/ui/menu";

interface Props {
  value: string | null;
  onChange(project: string | null): void;
}

export function ProjectPicker({ value, onChange }: Props): ReactNode {
  const choices = useOverview().projects.map(({ name }) => ({ value: name, label: name }));
  return <Picker label="Project" none="Any project" value={value} choices={choices} onChange={onChange} />;
}
