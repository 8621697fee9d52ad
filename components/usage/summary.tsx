import type { ReactNode } from "react";
import { Section } from "@/components/ui/section";
import { formatMoney } from "@/lib/model/money";
import type { UsageFigures } from "@/lib/model/usage";
import { formatHours } from "@/lib/model/usage-words";

interface Props {
  title: string;
  figures: Pick<UsageFigures, "coreHours" | "memoryGiBHours" | "cost"> & { storageGiBHours?: number };
  /** Said in place of figures that are all zero. */
  empty?: string;
}

/** What was requested in all, or what sleep saved. */
export function Summary({ title, figures, empty }: Props): ReactNode {
  const { coreHours, memoryGiBHours, storageGiBHours, cost } = figures;
  const rows = [
    ["Core-hours", coreHours],
    ["GiB-hours of memory", memoryGiBHours],
    ["GiB-hours of storage", storageGiBHours],
  ] as const;
  return (
    <Section title={title}>
      {empty && coreHours + memoryGiBHours === 0 ? (
        <p className="px-4 py-3 text-muted">{empty}</p>
      ) : (
        <div className="space-y-2 px-4 py-3">
          {cost && (
            <p>
              <span className="block text-2xl font-semibold tracking-tight tabular-nums">{formatMoney(cost)}</span>{" "}
              <span className="text-xs text-muted">An estimate from requests</span>
            </p>
          )}
          <dl className="space-y-1">
            {rows.map(
              ([label, hours]) =>
                hours !== undefined && (
                  <div key={label} className="flex justify-between gap-3">
                    <dt className="text-muted">{label}</dt>
                    <dd className="font-medium tabular-nums">{formatHours(hours)}</dd>
                  </div>
                ),
            )}
          </dl>
        </div>
      )}
    </Section>
  );
}
