"use client";
import clsx from "clsx";
import { memo, type ReactNode } from "react";
import { ActionsMenu } from "@/components/actions/environment-actions";
import { OpenLink } from "@/components/actions/open-link";
import { RedeployButton } from "@/components/actions/redeploy-button";
import { RowCheckbox } from "@/components/bulk/row-checkbox";
import type { Toggle } from "@/components/bulk/use-selection";
import { ClusterLabel, LastKnownTag } from "@/components/clusters/cluster-tag";
import { AccessTag } from "@/components/environment/access-tag";
import { CommitSummary } from "@/components/environment/commit";
import { useFullTitle } from "@/components/environment/environment-name";
import { RequestLink } from "@/components/forge/request-link";
import { ExpiresCell } from "@/components/lifetime/expires-cell";
import { buttonStyle } from "@/components/ui/button-style";
import { StatusLabel } from "@/components/ui/status";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import { describeResources, NO_RESOURCES } from "@/lib/model/amounts";
import { qualifiedName } from "@/lib/model/cluster-names";
import { leadingComponent } from "@/lib/model/component-words";
import type { Environment } from "@/lib/model/environment";
import { titleOf } from "@/lib/model/names";
import { NameLink } from "./name-link";
import { RowLabels } from "./row-labels";

/** A narrow row stacks its cells. A wide one is a line of columns, to which Expires adds itself when it is there. */
export const rowGrid =
  "grid grid-cols-[1.5rem_minmax(0,1fr)_auto] items-center gap-x-2 px-3 lg:gap-x-4 " +
  "[--owner:6rem] xl:[--owner:9.5rem] " +
  "lg:grid-cols-[0.875rem_minmax(0,1.25fr)_minmax(0,1.2fr)_minmax(0,1.05fr)_var(--owner)_12.5rem] " +
  "lg:has-[>.expires]:grid-cols-[0.875rem_minmax(0,1.25fr)_minmax(0,1.2fr)_minmax(0,1.05fr)_var(--owner)_7rem_12.5rem]";

export const cells = { select: "relative z-10 flex", owner: "max-lg:hidden", expires: "expires max-lg:hidden" };

interface Props {
  index: number;
  measure: (element: HTMLElement | null) => void;
  environment: Environment;
  /** It no longer belongs to the list, and stays only while the pointer is there. */
  left: boolean;
  selected: boolean;
  expiring: boolean;
  onToggle: Toggle;
  onLabel: (label: string) => void;
}

export const Row = memo(function Row({
  index,
  measure,
  environment,
  left,
  selected,
  expiring,
  onToggle,
  onLabel,
}: Props): ReactNode {
  const { name, branch, project, status, cause, labels, owner, deployedAt } = environment;
  const { request, ownName, managed, namespace, createdAt, openedAt } = environment;
  const { commitMessage } = leadingComponent(environment) ?? environment;
  const title = useFullTitle()(environment);
  const gone = status === "deleting" || status === "deleted";
  const isOpen = environment.access === "open" && !gone;
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      data-index={index}
      ref={measure}
      className={clsx(
        rowGrid,
        "relative border-t py-1.5 last:rounded-b-lg",
        selected && !left ? "bg-picked" : "hover:bg-canvas",
      )}
    >
      <div role="cell" className={cells.select}>
        {!left && (
          <RowCheckbox name={qualifiedName(environment)} title={title} selected={selected} onToggle={onToggle} />
        )}
      </div>
      <div role="rowheader" className="min-w-0">
        <div className="flex items-center gap-2">
          <NameLink
            name={qualifiedName(environment)}
            title={titleOf(environment)}
            cluster={environment.ambiguous && environment.cluster}
            left={left}
          />
          {request && <RequestLink request={request} className="relative z-10" />}
        </div>
        <div className="@container flex h-6 items-center gap-x-1 text-xs text-muted">
          {!managed && <Tag className="mr-0.5">Unmanaged</Tag>}
          <ClusterLabel environment={environment} />
          <span className={clsx("mr-1 shrink-0 truncate leading-6", environment.cluster ? "max-w-1/2" : "max-w-2/3")}>
            {project ?? (!managed ? namespace : branch ? name : "Uploaded manifests")}
          </span>
          {ownName && <span className="mr-1 truncate leading-6 text-ink">{name}</span>}
          <RowLabels labels={labels} room={ownName || !managed ? 0 : 1} onLabel={onLabel} />
        </div>
      </div>
      <div
        role="cell"
        className="min-w-0 max-lg:col-[2/4] max-lg:flex max-lg:flex-wrap max-lg:items-center max-lg:gap-x-2"
      >
        <div className="flex h-6 items-center gap-2">
          <StatusLabel status={status} />
          <LastKnownTag environment={environment} />
          {isOpen && <AccessTag access="open" />}
          {openedAt && (
            <span className="ml-2 truncate text-xs text-muted">
              Opened <RelativeTime time={openedAt} />
            </span>
          )}
        </div>
        <p
          title={cause ?? undefined}
          className={clsx(
            "text-xs lg:pl-5",
            cause
              ? "relative line-clamp-2 leading-5 wrap-anywhere lg:min-h-6 lg:content-center lg:leading-4"
              : "text-muted lg:truncate lg:leading-6",
          )}
        >
          {cause ?? (
            <>
              Deployed <RelativeTime time={deployedAt} />
            </>
          )}
        </p>
        {expiring && <ExpiresCell environment={environment} compact />}
      </div>
      <div role="cell" className="min-w-0 max-lg:col-[2/4] max-lg:flex max-lg:items-center max-lg:gap-2">
        <div className="flex h-6 items-center">
          {managed ? (
            <CommitSummary environment={environment} />
          ) : (
            <span className="truncate text-muted">
              {describeResources(environment.requested ?? NO_RESOURCES).join(", ") || "Requests nothing"}
            </span>
          )}
        </div>
        <p className="h-6 truncate text-xs leading-6 text-muted">
          {managed ? (
            commitMessage
          ) : (
            <>
              Made <RelativeTime time={createdAt} />
            </>
          )}
        </p>
      </div>
      <div role="cell" title={owner} className={clsx(cells.owner, "relative", "truncate text-muted")}>
        {owner}
      </div>
      {expiring && (
        <div role="cell" className={clsx(cells.expires, "text-muted")}>
          <ExpiresCell environment={environment} />
        </div>
      )}
      <div role="cell" className="flex justify-end gap-1 *:relative *:z-10 max-lg:col-start-3 max-lg:row-start-1">
        {!gone && <OpenLink environment={environment} aria-label={`Open ${title}`} className={buttonStyle("quiet")} />}
        {!gone && managed && <RedeployButton environment={environment} look="quiet" className="max-sm:hidden" />}
        {status !== "deleted" && <ActionsMenu environment={environment} look="quiet" />}
      </div>
    </div>
  );
});
