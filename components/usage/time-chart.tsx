"use client";
import clsx from "clsx";
import { useState, type PointerEvent, type ReactNode } from "react";
import { describeSpan } from "@/lib/model/usage-words";
import { scaleOf, type Bar, type Measure, type Series } from "./bars";

interface Props {
  bars: Bar[];
  series: Series[];
  measure: Measure;
  /** Names the chart for a screen reader. */
  label: string;
}

function describeGap({ measuredHours, notMeasuredHours }: Bar): string | undefined {
  if (notMeasuredHours === 0) return undefined;
  return measuredHours === 0 ? "Not measured" : `Not measured for ${describeSpan(notMeasuredHours)}`;
}

function Column({ bar, top, series, chosen }: { bar: Bar; top: number; series: Series[]; chosen: boolean }): ReactNode {
  const { amounts, total, measuredHours, notMeasuredHours } = bar;
  return (
    <div className={clsx("relative flex min-w-0 flex-1 items-end justify-center", chosen && "bg-ink/6")}>
      {notMeasuredHours > 0 && (
        <div
          className={clsx(
            "hatched absolute inset-x-0",
            measuredHours === 0 ? "inset-y-0 opacity-45" : "-bottom-2 h-1.5",
          )}
        />
      )}
      {total > 0 && (
        <div
          className="relative flex min-h-0.5 w-3/4 max-w-16 flex-col-reverse gap-px overflow-hidden rounded-t-xs"
          style={{ height: `${(100 * total) / top}%` }}
        >
          {amounts.map(
            (amount, rank) =>
              amount > 0 && (
                <div key={rank} className={series[rank]?.colour} style={{ flex: `${(100 * amount) / total} 1 0` }} />
              ),
          )}
        </div>
      )}
    </div>
  );
}

/** Stacked bars. A slider that lies over them chooses one, by pointer or arrow keys, and reads its figures out. */
export function TimeChart({ bars, series, measure, label }: Props): ReactNode {
  const [picked, pick] = useState(Infinity);
  const position = Math.min(picked, bars.length - 1);
  const bar = bars[position];
  if (!bar) return null;
  const top = scaleOf(bars);
  const gap = describeGap(bar);
  const before = bars.findIndex(({ measuredHours }) => measuredHours > 0) / bars.length;
  const amountOf = (amount: number): string => (bar.measuredHours > 0 ? measure.format(amount) : "–");
  const figures = series.map(({ title }, rank) => `${title} ${amountOf(bar.amounts[rank] ?? 0)}`);
  const spoken = [bar.label, bar.measuredHours > 0 && `${amountOf(bar.total)} in all: ${figures.join(", ")}`, gap];

  function point({ currentTarget, clientX }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    pick(Math.max(0, Math.floor(((clientX - left) / width) * bars.length)));
  }

  return (
    <div className="px-4 pt-5 pb-3">
      <div className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-2 gap-y-3 text-xs text-muted tabular-nums">
        <div aria-hidden className="-my-2 flex flex-col justify-between text-right">
          {[1, 0.5, 0].map((part) => (
            <span key={part}>{measure.format(top * part)}</span>
          ))}
        </div>
        <div
          onPointerMove={point}
          onPointerDown={point}
          className="relative flex h-44 touch-pan-y border-y border-b-edge outline-offset-2 outline-focus has-focus-visible:outline-2 sm:h-56"
        >
          <div className="absolute inset-x-0 top-1/2 border-t" />
          {bars.map((each, index) => (
            <Column key={each.label} bar={each} top={top} series={series} chosen={index === position} />
          ))}
          {before > 0.4 && (
            <div
              aria-hidden
              className="absolute inset-y-0 grid place-items-center"
              style={{ width: `${100 * before}%` }}
            >
              <span className="rounded-full border bg-surface px-2 py-0.5">Not measured</span>
            </div>
          )}
          <input
            type="range"
            aria-label={label}
            aria-valuetext={spoken.filter(Boolean).join(". ")}
            max={bars.length - 1}
            value={position}
            onChange={({ target }) => pick(target.valueAsNumber)}
            className="pointer-events-none absolute inset-0 size-full opacity-0"
          />
        </div>
        <div aria-hidden className="col-start-2 flex justify-between">
          {[...new Set([0, bars.length % 2 ? (bars.length - 1) / 2 : 0, bars.length - 1])].map((index) => (
            <span key={index}>{bars[index]?.label}</span>
          ))}
        </div>
      </div>
      <div className="mt-3 space-y-1.5 border-t pt-3">
        <p className="flex items-center gap-2 whitespace-nowrap">
          <span className="font-medium">{bar.label}</span>{" "}
          {bar.measuredHours > 0 && <span className="font-medium tabular-nums">{amountOf(bar.total)}</span>}{" "}
          {gap && (
            <span className="ml-auto flex min-w-0 items-center gap-1.5 text-xs text-muted">
              <span className="hatched size-2.5 shrink-0 rounded-xs border border-control" />
              <span className="truncate">{gap}</span>
            </span>
          )}
        </p>
        <ul aria-label={`Figures of ${bar.label}`} className="grid grid-cols-2 gap-x-6 gap-y-1 text-xs sm:grid-cols-4">
          {series.map(({ title, colour }, rank) => (
            <li key={colour} className="flex min-w-0 items-center gap-1.5">
              <span className={clsx("size-2.5 shrink-0 rounded-xs", colour)} />
              <span title={title} className="truncate text-muted">
                {title}
              </span>{" "}
              <span className="tabular-nums">{amountOf(bar.amounts[rank] ?? 0)}</span>
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
