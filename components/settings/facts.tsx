import type { ReactNode } from "react";
import { Prose } from "@/components/ui/prose";

export function FactList({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[5.5rem_minmax(0,1fr)] content-start items-baseline gap-x-5 gap-y-2 p-4">
      {Object.entries(facts).map(([term, value]) => (
        <div key={term} className="contents">
          <dt className="text-muted">{term}</dt>
          <dd className="wrap-anywhere">{typeof value === "string" ? <Prose>{value}</Prose> : value}</dd>
        </div>
      ))}
    </dl>
  );
}
