import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment, ListQuery } from "@/lib/model/environment";
import type { Problem } from "@/lib/model/problem";
import type { Offshoot } from "@/lib/model/service";
import { serverAddress } from "./addresses";

/** With no server there is one page, because each would read the whole cluster again. */
export async function listAll(
  offshoot: Offshoot,
  query: ListQuery,
  pageSize: number = serverAddress() ? 1000 : Infinity,
  onWarnings?: (warnings: Problem[]) => void,
): Promise<Environment[]> {
  // By name, because one that changes between two pages can be on both.
  const found = new Map<string, Environment>();
  let cursor: string | undefined;
  do {
    const page = await offshoot.list({ ...query, limit: pageSize, cursor });
    for (const item of page.items) found.set(qualifiedName(item), item);
    if (!cursor && page.warnings) onWarnings?.(page.warnings);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
  return [...found.values()];
}
