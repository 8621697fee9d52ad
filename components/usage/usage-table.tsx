"use client";
import clsx from "clsx";
import type { ReactNode } from "react";
import { ShowMore } from "@/components/ui/show-more";
import { formatMoney } from "@/lib/model/money";
import { capitalise } from "@/lib/model/text";
import type { UsageFigures, UsageReport } from "@/lib/model/usage";
import { formatHours, groupingNoun, groupTitle } from "@/lib/model/usage-words";
import { colourOf, countMeasure, requestMeasures } from "./bars";

interface Column {
  title: string;
  text(figures: UsageFigures): string;
}

const money = (amount: UsageFigures["cost"]): string => (amount ? formatMoney(amount) : "–");

function columnsOf({ cost }: UsageFigures): Column[] {
  const hours = [...requestMeasures, countMeasure].map(({ title, of }): Column => ({
    title,
    text: (figures) => formatHours(of(figures)),
  }));
  if (!cost) return [...hours, { title: "Core-hours saved", text: ({ saved }) => formatHours(saved.coreHours) }];
  return [
    { title: "Estimated cost", text: (figures) => money(figures.cost) },
    ...hours,
    { title: "Saved by sleep", text: ({ saved }) => money(saved.cost) },
  ];
}

export function UsageTable({ report: { by, groups, total } }: { report: UsageReport }): ReactNode {
  const columns = columnsOf(total);
  const cells = (figures: UsageFigures): ReactNode =>
    columns.map(({ title, text }) => (
      <td key={title} className="px-4 py-2 text-right whitespace-nowrap tabular-nums">
        {text(figures)}
      </td>
    ));
  const title = `Usage by ${groupingNoun(by)}`;
  return (
    <div className="card overflow-hidden">
      <ShowMore items={groups} step={25} noun="row">
        {(shown) => (
          <div role="group" aria-label={title} tabIndex={0} className="overflow-x-auto -outline-offset-2">
            <table aria-label={title} className="w-full">
              <thead className="text-xs text-muted">
                <tr className="h-9">
                  <th scope="col" className="px-4 text-left font-medium wrap-anywhere">
                    {by.startsWith("label:") ? groupingNoun(by) : capitalise(by)}
                  </th>
                  {columns.map((column) => (
                    <th key={column.title} scope="col" className="px-4 text-right font-medium whitespace-nowrap">
                      {column.title}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {shown.map((group, rank) => (
                  <tr key={rank} className="border-t hover:bg-canvas">
                    <th scope="row" className="min-w-40 px-4 py-2 text-left font-medium">
                      <span className="flex items-center gap-2">
                        <span className={clsx("size-2.5 shrink-0 rounded-xs", colourOf(group, rank))} />
                        <span className={clsx("wrap-anywhere", group.name === null && "font-normal text-muted")}>
                          {groupTitle(group, by)}
                        </span>
                      </span>
                    </th>
                    {cells(group)}
                  </tr>
                ))}
              </tbody>
              <tfoot className="border-t bg-canvas font-semibold">
                <tr>
                  <th scope="row" className="px-4 text-left font-semibold">
                    Total
                  </th>
                  {cells(total)}
                </tr>
              </tfoot>
            </table>
          </div>
        )}
      </ShowMore>
    </div>
  );
}
