import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import type { Branch } from "@/lib/model/project";
import { shortCommit } from "@/lib/model/text";

export function BranchSummary({
  branch: { name, commit, message, author, time, environment },
}: {
  branch: Branch;
}): ReactNode {
  return (
    <>
      <GitBranch className="mt-1 self-start text-muted" />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2">
          <span className="truncate text-base font-medium">{name}</span>{" "}
          {environment && <Tag tone="good">Launched</Tag>}
        </p>
        <p className="flex h-5 gap-2 text-xs leading-5 text-muted">
          {commit && <code>{shortCommit(commit)}</code>}
          <span className="truncate">{message}</span>
        </p>
      </div>
      <div className="max-w-40 text-right text-xs leading-5 text-muted max-sm:hidden">
        {time && <RelativeTime time={time} />}
        <p className="truncate">{author}</p>
      </div>
    </>
  );
}
