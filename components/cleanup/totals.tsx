import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { formatResource } from "@/lib/model/amounts";
import type { Queue } from "@/lib/model/cleanup";
import { describeMonthly, describeUnpriced } from "@/lib/model/money";
import { resourceLabels, resourceNames } from "./words";

export function Totals({ totals: { stale, all } }: Pick<Queue, "totals">): ReactNode {
  const figures = [
    ["Environments", stale.environments.toLocaleString("en"), all.environments.toLocaleString("en")],
    ...resourceNames.map((of) => [resourceLabels[of], formatResource(of, stale[of]), formatResource(of, all[of])]),
  ];
  const cost = describeMonthly(stale.monthlyCost);
  return (
    <Section title="Stale now">
      <dl className="grid grid-cols-2 gap-x-4 gap-y-3 px-4 py-3">
        {figures.map(([label, part, whole]) => (
          <div key={label}>
            <dt className="text-xs text-muted">{label}</dt>
            <dd className="flex flex-wrap items-baseline gap-x-1.5 tabular-nums">
              <span className="text-lg leading-7 font-semibold tracking-tight">{part}</span>{" "}
              <span className="text-xs text-muted">of {whole}</span>
            </dd>
          </div>
        ))}
      </dl>
      {cost && (
        <p className="border-t px-4 py-2.5 text-muted">
          Removing what is stale <strong className="font-medium text-ink">frees {cost}</strong>, an estimate from
          requests. {describeUnpriced(stale.unpriced)}
        </p>
      )}
    </Section>
  );
}
