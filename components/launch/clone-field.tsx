"use client";
import type { ReactNode } from "react";
import { Checkbox } from "@/components/ui/checkbox";

/** For a project with `cloneFrom`. */
export function CloneField({
  from,
  checked,
  onChange,
}: {
  from: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  return (
    <div className="grid items-start gap-x-6 gap-y-1.5 sm:grid-cols-2">
      <div>
        <p className="font-medium">Data</p>
        <p className="text-xs text-muted wrap-anywhere">{from} is stopped while its data is copied</p>
      </div>
      <label className="flex items-start gap-1.5 wrap-anywhere">
        <Checkbox checked={checked} onChange={({ target }) => onChange(target.checked)} />
        <span className="pt-0.5">Start with a copy of the data of {from}</span>
      </label>
    </div>
  );
}
