"use client";
import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import { RowCheckbox } from "@/components/bulk/row-checkbox";
import type { Toggle } from "@/components/bulk/use-selection";
import { ClusterLabel, LastKnownTag } from "@/components/clusters/cluster-tag";
import { useFullTitle } from "@/components/environment/environment-name";
import { NameLink } from "@/components/list/name-link";
import { Prose } from "@/components/ui/prose";
import { StatusLabel } from "@/components/ui/status";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import { formatResource } from "@/lib/model/amounts";
import type { QueueItem } from "@/lib/model/cleanup";
import { qualifiedName, uniqueName } from "@/lib/model/cluster-names";
import { describeMonthly } from "@/lib/model/money";
import { titleOf } from "@/lib/model/names";
import { originLabels, reasonLooks, resourceLabels, resourceNames } from "./words";

/** A narrow row stacks its cells, with the three resources side by side. */
export const queueGrid =
  "grid grid-cols-[1.5rem_auto_auto_minmax(0,1fr)] items-center gap-x-2 px-3 lg:gap-x-4 " +
  "lg:grid-cols-[0.875rem_minmax(0,1fr)_minmax(0,1.35fr)_7.5rem_6.5rem_5rem_4.5rem_4.5rem] " +
  "xl:grid-cols-[0.875rem_minmax(0,1fr)_minmax(0,1.2fr)_7.5rem_10rem_5rem_4.5rem_4.5rem]";

/** A tag's own colour is lost on a selected row. */
const outlined = "ring ring-current/15 ring-inset";

interface Props {
  item: QueueItem;
  /** It no longer belongs to the queue, and stays only while the pointer is there. */
  left: boolean;
  selected: boolean;
  onToggle: Toggle;
}

export const QueueRow = memo(function QueueRow({ item, left, selected, onToggle }: Props): ReactNode {
  const { name, namespace, project, origin, status, reasons, caution, owner, deployedAt, requested } = item;
  const title = useFullTitle()(item);
  const showsNamespace = (origin !== "managed" || !project) && namespace !== titleOf(item);
  const cost = describeMonthly(item.monthlyCost);
  const detail = reasons.find((reason) => reason.detail)?.detail;
  return (
    <div
      role="row"
      className={clsx(
        queueGrid,
        "relative border-t py-1.5 last:rounded-b-lg",
        selected && !left ? "bg-picked" : "hover:bg-canvas",
      )}
    >
      <div role="cell" className="relative z-10 flex">
        {!left && <RowCheckbox name={uniqueName(item)} title={title} selected={selected} onToggle={onToggle} />}
      </div>
      <div role="rowheader" className="min-w-0 max-lg:col-[2/-1]">
        <NameLink
          name={qualifiedName(item)}
          cluster={item.ambiguous && item.cluster}
          title={titleOf(item)}
          left={left}
        />
        <div className="flex h-6 items-center gap-1.5 text-xs text-muted">
          {origin !== "managed" && <Tag className={outlined}>{originLabels[origin]}</Tag>}
          <ClusterLabel environment={item} />
          <span className="truncate">
            {[item.ownName && name, project, showsNamespace && namespace].filter(Boolean).join(" · ")}
            <span className="lg:hidden">{owner && ` · ${owner}`}</span>
          </span>
        </div>
      </div>
      <div role="cell" className="min-w-0 text-xs max-lg:col-[2/-1]">
        <div className="flex min-h-6 flex-wrap items-center gap-1 py-0.5 text-muted">
          {left
            ? "No longer in the queue"
            : reasons.length === 0
              ? !item.lastKnown && `Not stale${item.unmatched ? ": it matches no branch, but it runs" : ""}`
              : reasons.map(({ code, label }) => (
                  <Tag key={code} className={outlined} tone={reasonLooks[code].tone}>
                    {label}
                  </Tag>
                ))}
          <LastKnownTag environment={item} />
        </div>
        {cost && <p className="leading-6 text-muted">Costs {cost}, estimated from requests</p>}
        {item.openedAt && (
          <p className="leading-6 text-muted">
            Last opened <RelativeTime time={item.openedAt} />
          </p>
        )}
        {detail && (
          <p className="leading-5 text-muted wrap-anywhere">
            <Prose>{detail}</Prose>
          </p>
        )}
        {caution && status !== "deleting" && (
          <p className="flex gap-1 leading-5 text-warn wrap-anywhere">
            <TriangleAlert className="mt-[3px]" />
            <span>
              <Prose>{caution}</Prose> <span className="font-semibold">Select all</span> passes over it.
            </span>
          </p>
        )}
      </div>
      <div role="cell" className="items-center gap-2 max-lg:col-[2/-1] max-lg:flex">
        <div className="flex h-6 items-center">{!left && <StatusLabel status={status} />}</div>
        <p className="text-xs leading-6 text-muted lg:pl-5">
          <span className="lg:sr-only">Deployed </span>
          <RelativeTime time={deployedAt} />
        </p>
      </div>
      <div role="cell" title={owner} className="relative truncate text-muted max-lg:hidden">
        {owner}
      </div>
      {resourceNames.map((resource, index) => (
        <div
          key={resource}
          role="cell"
          className={clsx(
            "whitespace-nowrap tabular-nums max-lg:text-xs max-lg:leading-6 lg:text-right",
            index === 0 && "max-lg:col-start-2",
          )}
        >
          <span className="text-muted lg:hidden">{resourceLabels[resource]} </span>
          {requested[resource] > 0 ? (
            formatResource(resource, requested[resource])
          ) : (
            <span className="text-muted">–</span>
          )}
        </div>
      ))}
    </div>
  );
});
