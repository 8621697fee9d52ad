import { GitBranch, GitFork, GitPullRequest, GitPullRequestDraft } from "lucide-react";
import type { ReactNode } from "react";
import { PipelineTag } from "@/components/forge/pipeline-tag";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import { SOURCE } from "@/lib/model/component-commits";
import { titleOf } from "@/lib/model/names";
import type { Branch } from "@/lib/model/project";
import { shortCommit } from "@/lib/model/text";

export function BranchSummary({ branch }: { branch: Branch }): ReactNode {
  const { name, commit, message, author, time, environment, request, pipeline, repositories } = branch;
  const Icon = !request ? GitBranch : request.fork ? GitFork : request.draft ? GitPullRequestDraft : GitPullRequest;
  // The manifests' repository is no part of the app, so it is named only if it alone has the branch, or has a request.
  const parts = repositories?.filter((each) => each.name !== SOURCE || each.request || repositories.length === 1);
  return (
    <>
      <Icon className="mt-1 self-start text-muted" />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-x-2 max-sm:flex-wrap">
          <span className="max-w-full truncate text-base font-medium">{request?.title ?? name}</span>{" "}
          {request && !repositories && <span className="shrink-0 text-muted">{request.reference}</span>}{" "}
          {request?.draft && <Tag>Draft</Tag>} <PipelineTag pipeline={pipeline} />{" "}
          {environment && <Tag tone="good">Launched</Tag>}
        </p>
        <p className="flex h-5 gap-2 text-xs leading-5 text-muted">
          {commit && <code>{shortCommit(commit)}</code>}
          <span className="truncate">{request ? titleOf({ name, branch: name, request }) : message}</span>
        </p>
        {parts && (
          <p className="flex flex-wrap gap-1 py-0.5">
            <span className="mr-0.5 text-xs leading-5 text-muted">In</span>{" "}
            {parts.map((each) => (
              <Tag key={each.name} className="max-w-full truncate">
                {each.name} {each.request?.reference}
              </Tag>
            ))}
          </p>
        )}
      </div>
      <div className="max-w-40 text-right text-xs leading-5 text-muted max-sm:hidden">
        {time && <RelativeTime time={time} />}
        <p className="truncate">{request?.author ?? author}</p>
      </div>
    </>
  );
}
