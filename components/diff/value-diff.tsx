"use client";
import clsx from "clsx";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { memo, useMemo, useState, type ReactNode } from "react";
import { Segmented } from "@/components/ui/segmented";
import { ShowMore } from "@/components/ui/show-more";
import { count } from "@/lib/model/text";
import { compareLines, markChanges } from "./compare-text";
import { inGroups, layOut, layouts, valueLines, type DiffRow, type Layout } from "./rows";

const layoutSearch = parseAsStringLiteral(layouts).withDefault("unified");

export function useLayout(): Layout {
  return useQueryState("diff", layoutSearch)[0];
}

export function LayoutSwitch(): ReactNode {
  const [layout, setLayout] = useQueryState("diff", layoutSearch);
  return (
    <Segmented
      label="Layout of the changes"
      value={layout}
      choices={[
        { value: "unified", label: "Unified" },
        { value: "split", label: "Side by side" },
      ]}
      onChange={(next) => void setLayout(next)}
    />
  );
}

const looks = {
  before: { Tag: "del", sign: "−", line: "bg-bad-soft", text: "text-bad", mark: "bg-bad-mark" },
  after: { Tag: "ins", sign: "+", line: "bg-good-soft", text: "text-good", mark: "bg-good-mark" },
} as const;

const Half = memo(function Half({
  row,
  side,
  numbered,
}: {
  row: DiffRow & { type: "line" };
  side: "before" | "after";
  numbered: boolean;
}): ReactNode {
  const line = row[side];
  if (!line) return <div className="bg-canvas" />;
  const look = looks[side];
  const Text = row.same ? "span" : look.Tag;
  const pieces =
    !row.same && row.before && row.after
      ? markChanges(row.before.text, row.after.text, side)
      : [{ text: line.text, changed: false }];
  return (
    <div className={clsx("flex min-w-0 pr-3", !row.same && look.line)}>
      {numbered && <span className="w-11 shrink-0 text-right text-muted select-none">{line.number}</span>}
      <span className={clsx("w-7 shrink-0 text-center select-none", look.text)}>{!row.same && look.sign}</span>
      <Text className="min-w-0 whitespace-pre-wrap no-underline wrap-anywhere">
        {pieces.map(({ text, changed }, index) => {
          // A carriage return draws nothing, and may be all that changed.
          const visible = text.replaceAll("\r", "␍");
          return changed ? (
            <mark key={index} className={clsx("rounded-xs text-ink", look.mark)}>
              {visible}
            </mark>
          ) : (
            visible
          );
        })}
      </Text>
    </div>
  );
});

interface Props {
  before: unknown;
  after: unknown;
  layout: Layout;
}

export function ValueDiff({ before, after, layout }: Props): ReactNode {
  const blocks = useMemo(() => compareLines(...valueLines(before, after)), [before, after]);
  const [unfolded, setUnfolded] = useState<ReadonlySet<number>>(new Set());
  const rows = useMemo(() => layOut(blocks, layout, unfolded), [blocks, layout, unfolded]);
  const numbered = blocks.length > 1 || blocks.some((block) => block.before.length > 1 || block.after.length > 1);
  const draw = (row: DiffRow, index: number): ReactNode =>
    row.type === "fold" ? (
      <button
        key={index}
        type="button"
        onClick={() => setUnfolded(new Set(unfolded).add(row.block))}
        className="block h-6 w-full bg-canvas pl-18 text-left font-sans text-muted -outline-offset-2 hover:text-ink"
      >
        Show {count(row.size, "unchanged line")}
      </button>
    ) : layout === "split" ? (
      <div key={index} className="grid grid-cols-2 divide-x">
        <Half row={row} side="before" numbered={numbered} />
        <Half row={row} side="after" numbered={numbered} />
      </div>
    ) : (
      <Half key={index} row={row} side={row.only ?? "after"} numbered={numbered} />
    );
  return (
    <div className="font-mono text-xs leading-5">
      <ShowMore items={rows} step={200} noun="line">
        {(shown) =>
          inGroups(shown, 200).map((group, index) => (
            // The browser lays out a later group only when it comes into view.
            <div
              key={index}
              className={clsx(index > 0 && "[contain-intrinsic-size:auto_4000px] [content-visibility:auto]")}
            >
              {group.map(draw)}
            </div>
          ))
        }
      </ShowMore>
    </div>
  );
}
