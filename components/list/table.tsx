"use client";
import { useWindowVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useCallback, useDeferredValue, useEffect, useMemo, useState, type ReactNode } from "react";
import { useToggle, type Select } from "@/components/bulk/use-selection";
import { hasLifetime } from "@/components/lifetime/expires-cell";
import { Checkbox } from "@/components/ui/checkbox";
import { useHydrated } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { arrange, holdInPlace, type ListLine } from "./lines";
import { moveFocus } from "./move-focus";
import { cells, Row, rowGrid } from "./row";

interface Props {
  /** Changes with the filters. Rows are held in place only within one view. */
  view: string;
  rows: Environment[];
  /** The rows, and those that have left. */
  known: ReadonlyMap<string, Environment>;
  total: number;
  group: string | null;
  selected: ReadonlySet<string>;
  onSelect: Select;
  /** Takes all that match, also those that are not loaded yet. */
  onSelectAll: () => void;
  onLabel: (label: string) => void;
  onNearEnd: () => void;
  empty: ReactNode;
}

export function Table({
  view,
  rows,
  known,
  total,
  group,
  selected,
  onSelect,
  onSelectAll,
  onLabel,
  onNearEnd,
  empty,
}: Props): ReactNode {
  "use no memo"; // The virtualiser changes without changing its identity.
  const current = useMemo(() => arrange(rows, group), [rows, group]);
  const [held, setHeld] = useState<{ view: string; lines: ListLine[] }>();
  if (held && held.view !== view) setHeld({ view, lines: current });
  const lines = useMemo(() => (held ? holdInPlace(held.lines, current, known) : current), [held, current, known]);
  if (held?.view === view && lines.length > held.lines.length) setHeld({ view, lines });

  const shown = useMemo(() => new Set(lines.map((line) => line.key)), [lines]);
  const present = useMemo(() => new Set(rows.map((row) => qualifiedName(row))), [rows]);
  const waiting = rows.filter((row) => !shown.has(qualifiedName(row))).length;

  const virtualiser = useWindowVirtualizer({
    count: lines.length,
    getItemKey: useCallback((index: number) => lines[index]?.key ?? index, [lines]),
    estimateSize: (index) => (lines[index]?.type === "group" ? 33 : 61),
    // The overscan also covers the height of what stands above the table. The first paint does without it.
    overscan: useDeferredValue(useHydrated()) ? 10 : 0,
    initialRect: { width: 0, height: 800 },
    initialOffset: 0,
    useFlushSync: false,
  });
  const items = virtualiser.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) > lines.length - 30;
  useEffect(() => {
    if (nearEnd) onNearEnd();
  }, [nearEnd, onNearEnd, lines.length]);

  const toggle = useToggle(
    lines.flatMap((line) => (line.type === "row" && !line.row.broad ? line.key : [])),
    onSelect,
  );

  const chosen = rows.filter((row) => selected.has(qualifiedName(row))).length;
  const whole =
    chosen > 0 && total <= rows.length && rows.every((row) => row.broad || selected.has(qualifiedName(row)));
  const expiring = rows.some(hasLifetime);
  return (
    <div
      onPointerMove={({ pointerType }) => pointerType === "mouse" && !held && setHeld({ view, lines })}
      onPointerLeave={() => setHeld(undefined)}
    >
      {lines.length === 0 ? (
        empty
      ) : (
        <div
          role="table"
          aria-label="Environments"
          aria-rowcount={total + current.length - rows.length + 1}
          onKeyDown={moveFocus}
        >
          <div role="row" aria-rowindex={1} className={clsx(rowGrid, "h-9 text-xs font-medium text-muted")}>
            <div role="columnheader" className={cells.select}>
              <span className="sr-only">Selected</span>
              <Checkbox
                aria-label="Select all"
                checked={whole}
                mixed={chosen > 0 && !whole}
                onChange={whole ? () => onSelect(() => []) : onSelectAll}
              />
            </div>
            <div role="columnheader" className="flex items-center gap-2">
              Environment
              {waiting > 0 && (
                <button
                  type="button"
                  onClick={() => setHeld({ view, lines: current })}
                  className="h-6 rounded-full bg-busy-soft px-2 text-busy"
                >
                  Show {waiting} new
                </button>
              )}
            </div>
            <div role="columnheader" className="max-lg:sr-only">
              Status
            </div>
            <div role="columnheader" className="max-lg:sr-only">
              Commit
            </div>
            <div role="columnheader" className={cells.owner}>
              Owner
            </div>
            {expiring && (
              <div role="columnheader" className={cells.expires}>
                Expires
              </div>
            )}
            <div role="columnheader" className="sr-only">
              Actions
            </div>
          </div>
          <div
            role="rowgroup"
            style={{
              paddingTop: items[0]?.start,
              paddingBottom: virtualiser.getTotalSize() - (items.at(-1)?.end ?? 0),
            }}
            className="[overflow-anchor:none]"
          >
            {items.map(({ index, key }) => {
              const line = lines[index];
              if (line?.type === "row") {
                return (
                  <Row
                    key={key}
                    index={index}
                    measure={virtualiser.measureElement}
                    environment={line.row}
                    left={!present.has(line.key)}
                    selected={selected.has(line.key)}
                    expiring={expiring}
                    onToggle={toggle}
                    onLabel={onLabel}
                  />
                );
              }
              return (
                <div
                  key={key}
                  role="row"
                  aria-rowindex={index + 2}
                  data-index={index}
                  ref={virtualiser.measureElement}
                  className="border-t bg-canvas px-4 py-1.5"
                >
                  <span role="rowheader" className="font-medium wrap-anywhere">
                    {line?.title} <span className="ml-1 font-normal text-muted">{line?.size}</span>
                  </span>
                </div>
              );
            })}
          </div>
        </div>
      )}
    </div>
  );
}
