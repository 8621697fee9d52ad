"use client";
import { ChevronDown } from "lucide-react";
import { useId, type ReactNode } from "react";
import { parseDuration } from "@/lib/model/duration";
import { count } from "@/lib/model/text";

export const offeredLifetimes = ["4h", "1d", "3d", "7d", "14d", "30d"];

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
  const others = offeredLifetimes.filter(
    (duration) => !projects || parseDuration(duration) !== parseDuration(projects),
  );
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
      <div className="relative">
        <select
          id={id}
          aria-describedby={`${id}-hint`}
          value={value ?? ""}
          onChange={({ target }) => onChange(target.value || undefined)}
          className="field appearance-none pr-8"
        >
          <option value="">{projects ? `${inWords(projects)} (the project's)` : "Until it is torn down"}</option>
          {others.map((duration) => (
            <option key={duration} value={duration}>
              {inWords(duration)}
            </option>
          ))}
        </select>
        <ChevronDown className="pointer-events-none absolute top-1/2 right-2.5 -translate-y-1/2 text-muted" />
      </div>
    </div>
  );
}
