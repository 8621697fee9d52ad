"use client";
import clsx from "clsx";
import { Fragment, useDeferredValue, useMemo, useState, type ReactNode } from "react";
import { useToggle, type Select } from "@/components/bulk/use-selection";
import { byCluster } from "@/components/clusters/order";
import { moveFocus } from "@/components/list/move-focus";
import { Checkbox } from "@/components/ui/checkbox";
import { useHydrated } from "@/components/ui/time";
import type { Queue, QueueItem } from "@/lib/model/cleanup";
import { qualifiedName, uniqueName } from "@/lib/model/cluster-names";
import { queueGrid, QueueRow } from "./queue-row";
import { resourceLabels, resourceNames } from "./words";

/** What a window has room for under the totals. The rest would only delay the first paint, and follow once the page works. */
const FIRST_PAINT_ROWS = 10;

interface Props extends Pick<Queue, "items" | "selectable"> {
  /** By cluster. */
  grouped: boolean;
  selected: ReadonlySet<string>;
  onSelect: Select;
}

export function QueueTable({ items, selectable, grouped, selected, onSelect }: Props): ReactNode {
  // Under the pointer each row keeps its place, even one that has left, and new ones join at the end.
  const [held, setHeld] = useState<QueueItem[]>();
  const current = useMemo(() => new Map(items.map((item) => [qualifiedName(item), item])), [items]);
  const inOrder = useMemo(
    () => [...new Map([...(held ?? []), ...items].map((item) => [qualifiedName(item), item])).values()],
    [held, items],
  );
  const rows = grouped ? inOrder.toSorted(byCluster) : inOrder;
  const drawn = useDeferredValue(useHydrated()) ? rows : rows.slice(0, FIRST_PAINT_ROWS);

  const toggle = useToggle(rows.map(uniqueName), onSelect);
  const whole = selected.size > 0 && selectable.every((name) => selected.has(name));
  return (
    <div
      role="table"
      aria-label="Queue"
      onKeyDown={moveFocus}
      onPointerMove={({ pointerType }) => pointerType === "mouse" && !held && setHeld(items)}
      onPointerLeave={() => setHeld(undefined)}
    >
      <div role="row" className={clsx(queueGrid, "h-9 text-xs font-medium text-muted")}>
        <div role="columnheader" className="relative flex">
          <span className="sr-only">Selected</span>
          <Checkbox
            aria-label="Select all"
            checked={whole}
            mixed={selected.size > 0 && !whole}
            onChange={() => onSelect(() => (whole ? [] : [...selected, ...selectable]))}
          />
        </div>
        <div role="columnheader">Environment</div>
        <div role="columnheader" className="max-lg:sr-only">
          Why
        </div>
        <div role="columnheader" className="max-lg:sr-only">
          Status, deployed
        </div>
        <div role="columnheader" className="max-lg:hidden">
          Owner
        </div>
        {resourceNames.map((resource) => (
          <div key={resource} role="columnheader" className="text-right max-lg:sr-only">
            {resourceLabels[resource]}
          </div>
        ))}
      </div>
      {drawn.map((item, index) => (
        <Fragment key={qualifiedName(item)}>
          {grouped && item.cluster !== rows[index - 1]?.cluster && (
            <div role="row" className="border-t bg-canvas px-4 py-1.5">
              <span role="rowheader" className="font-medium wrap-anywhere">
                {item.cluster}
              </span>
            </div>
          )}
          <QueueRow
            item={item}
            left={!current.has(qualifiedName(item))}
            selected={selected.has(uniqueName(item))}
            onToggle={toggle}
          />
        </Fragment>
      ))}
    </div>
  );
}
