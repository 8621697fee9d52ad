"use client";
import clsx from "clsx";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { Segmented } from "@/components/ui/segmented";
import { ShowMore } from "@/components/ui/show-more";
import { formatResource } from "@/lib/model/amounts";
import type { Queue, Total } from "@/lib/model/cleanup";
import { ages } from "@/lib/model/cleanup-terms";
import { resourceLabels, resourceNames } from "./words";

const measures = [...resourceNames, "environments"] as const;
const labels = { ...resourceLabels, environments: "Count" };
/** The chart's colours. They differ in lightness, and always appear in this order. */
const shades = ["bg-age-1", "bg-age-2", "bg-age-3", "bg-age-4"];

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/** A bar for each project, divided by the time since the last deploy. */
export function UsageChart({ usage, totals }: Pick<Queue, "usage" | "totals">): ReactNode {
  const [chosen, choose] = useQueryState("chart", parseAsStringLiteral(measures));
  // Many manifests request nothing, and an empty chart would be the first thing to see.
  const measure: keyof Total = chosen ?? measures.find((each) => totals.all[each] > 0) ?? "cpu";
  const format = (amount: number): string =>
    measure === "environments" ? amount.toLocaleString("en") : formatResource(measure, amount);
  const bars = usage
    .map(({ project, byAge }) => ({ name: project ?? "No project", parts: byAge.map((total) => total[measure]) }))
    .sort((a, b) => sum(b.parts) - sum(a.parts) || a.name.localeCompare(b.name));
  const longest = sum(bars[0]?.parts ?? []);

  return (
    <Section
      title="Requested, by project and last deploy"
      aside={
        <div className="flex sm:-my-px">
          <Segmented
            label="What the chart shows"
            value={measure}
            choices={measures.map((value) => ({ value, label: labels[value] }))}
            onChange={(value) => void choose(value)}
          />
        </div>
      }
    >
      {longest === 0 ? (
        <p className="p-4 text-muted">
          {bars.length > 0 ? "No environment requests any." : "There is nothing to show."}
        </p>
      ) : (
        <ShowMore items={bars} step={5} noun="project">
          {(shown) => (
            <div className="space-y-4 px-4 pt-4 pb-3">
              <ul className="grid grid-cols-[minmax(0,max-content)_minmax(40%,1fr)_auto] gap-x-3 gap-y-2">
                {shown.map(({ name, parts }) => (
                  <li key={name} className="col-span-3 grid grid-cols-subgrid items-center">
                    <span className="truncate">{name}</span>
                    <span className="flex h-5 gap-0.5" style={{ width: `${(100 * sum(parts)) / longest}%` }}>
                      {parts.map((amount, age) => {
                        const text = `${ages[age]?.label}: ${format(amount)}`;
                        const look = clsx("min-w-0.5 rounded-xs", shades[age]);
                        const style = { flex: `${(100 * amount) / sum(parts)} 1 0` };
                        return (
                          amount > 0 && (
                            <span key={age} role="img" aria-label={text} title={text} className={look} style={style} />
                          )
                        );
                      })}
                    </span>
                    <span className="text-right tabular-nums">{format(sum(parts))}</span>
                  </li>
                ))}
              </ul>
              <ul aria-label="By last deploy" className="grid grid-cols-2 gap-x-4 gap-y-2 border-t pt-3 sm:grid-cols-4">
                {ages.map(({ label }, age) => (
                  <li key={label}>
                    <span className="flex items-center gap-1.5 text-xs text-muted">
                      <span className={clsx("size-2.5 rounded-xs", shades[age])} />
                      {label}
                    </span>{" "}
                    <span className="pl-4 text-base font-medium tabular-nums">
                      {format(sum(bars.map(({ parts }) => parts[age] ?? 0)))}
                    </span>
                  </li>
                ))}
              </ul>
            </div>
          )}
        </ShowMore>
      )}
    </Section>
  );
}
