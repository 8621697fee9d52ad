"use client";
import { useId, type ReactNode } from "react";
import { useOverview } from "@/components/data/live";
import { Select } from "@/components/ui/field";

interface Props {
  choices: string[];
  value: string;
  onChange: (value: string) => void;
}

export function ClusterField({ choices, value, onChange }: Props): ReactNode {
  const id = useId();
  const away = useOverview().clusters?.flatMap(({ name, connected }) => (connected ? [] : name));
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div>
        <label htmlFor={id} className="font-medium">
          Cluster
        </label>
        <p id={`${id}-hint`} className="text-xs text-muted">
          Where it runs, until it is torn down
        </p>
      </div>
      <Select id={id} aria-describedby={`${id}-hint`} value={value} onChange={({ target }) => onChange(target.value)}>
        {choices.map((name) => (
          <option key={name} value={name}>
            {away?.includes(name) ? `${name} (cannot be reached)` : name}
          </option>
        ))}
      </Select>
    </div>
  );
}
