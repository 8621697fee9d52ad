import type { ReactNode } from "react";
import { Prose } from "@/components/ui/prose";
import type { BranchList } from "@/lib/model/project";

/** Names the repositories that a search could not read. */
export function Unread({ list, className }: { list: BranchList | undefined; className: string }): ReactNode {
  if (!list?.unread) return null;
  return (
    <div role="status" className={`space-y-1 bg-warn-soft px-4 py-2.5 wrap-anywhere ${className}`}>
      {list.unread.map(({ repository, message, fix }) => (
        <p key={repository}>
          <span className="font-medium">The branches of {repository} are not shown.</span>{" "}
          <Prose>{`${message} ${fix}`}</Prose>
        </p>
      ))}
    </div>
  );
}
