"use client";
import { useId, type ReactNode } from "react";
import { Select } from "@/components/ui/field";
import { parseDuration } from "@/lib/model/duration";
import { count } from "@/lib/model/text";

const offeredLifetimes = ["4h", "1d", "3d", "7d", "14d", "30d"];

function inWords(duration: string): string {
  const hours = parseDuration(duration) / 36e5;
  return hours % 24 === 0 ? count(hours / 24, "day") : Number.isInteger(hours) ? count(hours, "hour") : duration;
}

interface Props {
  /** Undefined leaves it to the project. */
  value: string | undefined;
  projects: string | null;
  onChange: (value: string | undefined) => void;
}

export function LifetimeField({ value, projects, onChange }: Props): ReactNode {
  const id = useId();
  // The chosen one comes first, so that it stands for any other of its length.
  const others = [...(value ? [value] : []), ...offeredLifetimes]
    .filter(
      (duration, index, all) => all.findIndex((each) => parseDuration(each) === parseDuration(duration)) === index,
    )
    .filter((duration) => duration === value || !projects || parseDuration(duration) !== parseDuration(projects))
    .sort((one, other) => parseDuration(one) - parseDuration(other));
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div>
        <label htmlFor={id} className="font-medium">
          Lifetime
        </label>
        <p id={`${id}-hint`} className="text-xs text-muted">
          It starts again with each deploy, and when it is opened
        </p>
      </div>
      <Select
        id={id}
        aria-describedby={`${id}-hint`}
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value || undefined)}
      >
        <option value="">{projects ? `${inWords(projects)} (the project's)` : "Until it is torn down"}</option>
        {others.map((duration) => (
          <option key={duration} value={duration}>
            {inWords(duration)}
          </option>
        ))}
      </Select>
    </div>
  );
}
