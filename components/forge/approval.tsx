"use client";
import type { ReactNode } from "react";
import { Checkbox } from "@/components/ui/checkbox";
import { shortCommit } from "@/lib/model/text";

export const unapproved = "This commit comes from a fork, and needs your approval.";

export function Approval({
  commit,
  checked,
  onChange,
}: {
  commit: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  return (
    <label className="flex cursor-pointer items-center gap-1.5">
      <Checkbox checked={checked} onChange={({ target }) => onChange(target.checked)} />
      <span>
        I have read the fork’s changes, and approve <code className="text-xs">{shortCommit(commit)}</code>
      </span>
    </label>
  );
}
