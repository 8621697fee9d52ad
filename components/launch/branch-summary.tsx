import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { RelativeTime } from "@/components/ui/time";
import type { Branch } from "@/lib/model/project";
import { shortCommit } from "@/lib/model/text";

export function BranchSummary({ branch: { name, commit, message, author, time } }: { branch: Branch }): ReactNode {
  return (
    <>
      <GitBranch className="mt-1 self-start text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate text-base font-medium">{name}</p>
        <p className="flex h-5 gap-2 text-xs leading-5 text-muted">
          {commit && <code>{shortCommit(commit)}</code>}
          <span className="truncate">{message}</span>
          {author && <span className="shrink-0 max-sm:hidden">· {author}</span>}
          {time && (
            <span className="shrink-0 max-sm:hidden">
              · <RelativeTime time={time} />
            </span>
          )}
        </p>
      </div>
    </>
  );
}
