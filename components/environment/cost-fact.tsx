import type { ReactNode } from "react";
import { describeMonthly } from "@/lib/model/money";
import type { Money } from "@/lib/model/resources";

/** Continues a line of facts. */
export function CostFact({ cost }: { cost: Money | undefined }): ReactNode {
  const text = describeMonthly(cost);
  return text && ` · Costs ${text}, estimated from requests`;
}
