"use client";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { byCluster } from "@/components/clusters/order";
import { EnvironmentName } from "@/components/environment/environment-name";
import { Prose } from "@/components/ui/prose";
import { ShowMore } from "@/components/ui/show-more";
import { formatResource } from "@/lib/model/amounts";
import type { Reviewed } from "@/lib/model/bulk";
import { describeRecovery } from "@/lib/model/bulk-words";
import { qualifiedName } from "@/lib/model/cluster-names";
import { count, enumerate } from "@/lib/model/text";

function Item({ item }: { item: Reviewed }): ReactNode {
  const { owner, refusal, deletes, storedData, foreign = [], requested, warnings } = item;
  return (
    <li className="px-3 py-2 wrap-anywhere">
      <p className="flex justify-between gap-3">
        <EnvironmentName environment={item} className="font-medium" />{" "}
        <span className="max-w-2/5 shrink-0 truncate text-muted">{owner}</span>
      </p>
      {refusal && (
        <p className="text-muted">
          <Prose>{refusal}</Prose>
        </p>
      )}
      {item.changes && <p className={item.changes.length > 0 ? "text-warn" : "text-muted"}>{describeRecovery(item)}</p>}
      {deletes.length > 0 && (
        <details className="group text-muted">
          <summary className="flex min-h-6 list-none items-start gap-1 rounded-sm py-0.5 hover:text-ink">
            <ChevronRight className="mt-[3px] group-open:rotate-90" />
            <span>
              {count(deletes.length, "object")}
              {storedData.length > 0 && (
                <span className="text-warn">
                  , with stored data in {enumerate(storedData, 2)} ({formatResource("storage", requested.storage)})
                </span>
              )}
            </span>
          </summary>
          <p className="pl-4.5 font-mono text-xs leading-5 whitespace-pre-line">{deletes.join("\n")}</p>
        </details>
      )}
      {foreign.length > 0 && <p className="text-warn">Not made by Offshoot: {enumerate(foreign)}.</p>}
      {warnings.map(({ message }) => (
        <p key={message} className="text-warn">
          <Prose>{message}</Prose>
        </p>
      ))}
    </li>
  );
}

export function ReviewedList({ title, items }: { title: string; items: Reviewed[] }): ReactNode {
  if (items.length === 0) return null;
  const clusters = [...new Set(items.flatMap(({ cluster }) => cluster ?? []))].sort();
  const amounts = clusters.map((name) => `${items.filter(({ cluster }) => cluster === name).length} in ${name}`);
  return (
    <section aria-label={title} className="card overflow-hidden">
      <h3 className="border-b bg-canvas px-3 py-1.5 text-xs font-medium text-muted">
        {title} <span className="ml-1 font-normal">{items.length.toLocaleString("en")}</span>
        {clusters.length > 1 && <span className="font-normal"> · {amounts.join(", ")}</span>}
      </h3>
      <ShowMore items={items.toSorted(byCluster)} step={100} noun="environment">
        {(shown) => (
          <ul className="divide-y">
            {shown.map((item) => (
              <Item key={qualifiedName(item)} item={item} />
            ))}
          </ul>
        )}
      </ShowMore>
    </section>
  );
}
