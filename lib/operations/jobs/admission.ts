import { keyOf } from "@/lib/kube/object";
import type { Status } from "@/lib/model/environment";
import { refuse } from "@/lib/model/error";
import { isJobRun } from "@/lib/model/writing";
import type { Context } from "@/lib/operations/context";
import { settledState } from "@/lib/operations/indexed";
import { closed } from "@/lib/operations/runner/journal";
import { withOperation } from "@/lib/operations/runner/record";
import type { Decision } from "@/lib/stack/plan/step";
import type { EnvironmentRecord } from "@/lib/store/record";

/** Gives the environment's status if it is one of these. `rule` says when the work can be done. */
export async function requireStatus<Wanted extends Status>(
  context: Context,
  name: string,
  wanted: Wanted[],
  rule: string,
): Promise<Wanted> {
  const { status } = await settledState(context, name);
  const found = wanted.find((one) => one === status);
  if (found) return found;
  const fixes: Record<string, string> = {
    sleeping: `Wake it first: \`offshoot wake ${name}\`.`,
    failed: `\`offshoot status ${name}\` says why it has failed.`,
  };
  const fix = fixes[status] ?? `Wait for it first: \`offshoot wait ${name}\`.`;
  return refuse("conflict", "not-ready", `${rule}, and ${name} is ${status}.`, fix);
}

/** What is to run enters the inventory before it is made. A rollout that nobody has closed yet ends with `verdict`. */
export function withRunsEntered(
  record: EnvironmentRecord,
  runs: Decision[],
  verdict: "ready" | "failed",
  now: string,
): EnvironmentRecord {
  const entries = [...record.inventory, ...runs.flatMap(({ entry }) => entry ?? [])];
  const [last] = record.operations;
  const isOpen = last && !isJobRun(last) && (last.outcome === "running" || last.outcome === "applied");
  return {
    ...(isOpen ? withOperation(record, closed(last, verdict, [], now)) : record),
    inventory: [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()],
  };
}
