"use client";
import { ToggleGroup } from "radix-ui";
import type { ReactNode } from "react";
import type { Choice } from "./menu";

interface Props<Value extends string> {
  label: string;
  value: Value;
  choices: Choice<Value>[];
  onChange: (value: Value) => void;
}

export function Segmented<Value extends string>({ label, value, choices, onChange }: Props<Value>): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      role="radiogroup"
      aria-label={label}
      value={value}
      onValueChange={(next) => onChange(choices.find((choice) => choice.value === next)?.value ?? value)}
      className="inline-flex h-8 shrink-0 rounded-md border bg-wash p-px"
    >
      {choices.map((choice) => (
        <ToggleGroup.Item
          key={choice.value}
          value={choice.value}
          className="rounded-[5px] px-2.5 font-medium whitespace-nowrap text-muted hover:text-ink aria-checked:bg-surface aria-checked:text-ink aria-checked:ring-1 aria-checked:ring-edge"
        >
          {choice.label}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
