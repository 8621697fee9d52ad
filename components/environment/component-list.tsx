import type { ReactNode } from "react";
import { PendingTag } from "@/components/forge/pending";
import { RequestLink } from "@/components/forge/request-link";
import { ShowMore } from "@/components/ui/show-more";
import { Tag } from "@/components/ui/tag";
import type { ComponentState } from "@/lib/model/component";
import { isOutdated, shownComponents } from "@/lib/model/component-words";
import type { Environment } from "@/lib/model/environment";
import { shortCommit } from "@/lib/model/text";

function Line({ component }: { component: ComponentState }): ReactNode {
  const { name, branch, commit, commitMessage, origin, request, pending } = component;
  return (
    <li className="col-span-full grid grid-cols-subgrid items-baseline leading-6">
      <span className="truncate font-medium">{name}</span>{" "}
      <span className="flex min-w-0 items-baseline gap-2">
        <span title={branch} className="truncate">
          {branch}
        </span>{" "}
        {origin !== "branch" && <Tag>{origin === "fallback" ? "fallback" : "set"}</Tag>}
      </span>{" "}
      <code title={commit} className="text-xs">
        {shortCommit(commit)}
      </code>{" "}
      <span className="flex min-w-0 items-baseline gap-2 max-sm:col-[2/4] max-sm:mb-1">
        <span title={commitMessage} className="truncate text-muted">
          {commitMessage}
        </span>{" "}
        {request && <RequestLink request={request} className="link" />}{" "}
        <span className="flex shrink-0 empty:hidden">
          {pending ? <PendingTag pending={pending} /> : isOutdated(component) && <Tag tone="warn">outdated</Tag>}
        </span>
      </span>
    </li>
  );
}

/** A monorepo may have dozens, which would push an environment's problems out of sight. */
const SHOWN_AT_FIRST = 6;

const rankOf = (component: ComponentState): number =>
  (component.pending ?? isOutdated(component)) ? 0 : { override: 1, branch: 2, fallback: 3 }[component.origin];

/** What an environment runs of each component, and whether a newer commit waits. */
export function ComponentList({ of }: { of: Pick<Environment, "components" | "source"> }): ReactNode {
  const all = shownComponents(of);
  if (all.length === 0) return null;
  const ordered = all.length > SHOWN_AT_FIRST ? all.toSorted((a, b) => rankOf(a) - rankOf(b)) : all;
  return (
    <div className="card overflow-hidden">
      <ShowMore items={ordered} step={SHOWN_AT_FIRST} noun="component">
        {(shown) => (
          <ul
            aria-label="Components"
            className="grid grid-cols-[fit-content(6rem)_minmax(0,1fr)_auto] gap-x-4 px-4 py-2 sm:grid-cols-[fit-content(10rem)_fit-content(35%)_auto_minmax(0,1fr)]"
          >
            {shown.map((component) => (
              <Line key={component.name} component={component} />
            ))}
          </ul>
        )}
      </ShowMore>
    </div>
  );
}
