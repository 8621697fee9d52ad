import type { ReactNode } from "react";
import { PendingTag } from "@/components/forge/pending";
import { Tag } from "@/components/ui/tag";
import { isOutdated, leadingComponent, shownComponents } from "@/lib/model/component-words";
import type { Environment } from "@/lib/model/environment";
import { shortCommit } from "@/lib/model/text";

/** Undefined while a branch's newest commit is not known. */
function isLatest(environment: Environment): boolean | undefined {
  const { commit, latestCommit } = environment;
  const components = shownComponents(environment);
  if (components.length === 0) return commit && latestCommit ? latestCommit.startsWith(commit) : undefined;
  return components.some(isOutdated) ? false : components.every((each) => each.latestCommit) || undefined;
}

/** The commit that is deployed, and whether it is the branch's newest. With components, one stands for all. */
export function CommitSummary({ environment }: { environment: Environment }): ReactNode {
  const { revision, pending } = environment;
  const leading = leadingComponent(environment);
  const { commit } = leading ?? environment;
  if (!commit) return <span className="whitespace-nowrap text-muted">{revision > 0 && `Revision ${revision}`}</span>;
  const all = shownComponents(environment).map((each) => `${each.name}: ${each.branch} ${shortCommit(each.commit)}`);
  const latest = isLatest(environment);
  return (
    <span className="inline-flex max-w-full items-center gap-2">
      {leading && <span className="truncate text-xs text-muted">{leading.name}</span>}{" "}
      <code title={all.join("\n") || commit} className="text-xs text-ink">
        {shortCommit(commit)}
      </code>{" "}
      {pending ? (
        <PendingTag pending={pending} />
      ) : latest ? (
        <span className="text-xs text-muted">latest</span>
      ) : (
        latest === false && <Tag tone="warn">outdated</Tag>
      )}
    </span>
  );
}
