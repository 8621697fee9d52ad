import type { ReactNode } from "react";
import { PendingTag } from "@/components/forge/pending";
import { Tag } from "@/components/ui/tag";
import type { Environment } from "@/lib/model/environment";
import { shortCommit } from "@/lib/model/text";

/** The commit that is deployed, and whether it is the branch's newest. */
export function CommitSummary({
  environment: { commit, latestCommit, revision, pending },
}: {
  environment: Environment;
}): ReactNode {
  if (!commit) return <span className="whitespace-nowrap text-muted">{revision > 0 && `Revision ${revision}`}</span>;
  return (
    <span className="inline-flex max-w-full items-center gap-2">
      <code title={commit} className="text-xs text-ink">
        {shortCommit(commit)}
      </code>{" "}
      {pending ? (
        <PendingTag pending={pending} />
      ) : (
        latestCommit &&
        (latestCommit.startsWith(commit) ? (
          <span className="text-xs text-muted">latest</span>
        ) : (
          <Tag tone="warn">outdated</Tag>
        ))
      )}
    </span>
  );
}
