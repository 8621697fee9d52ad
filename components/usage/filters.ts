import { parseAsString, type inferParserType } from "nuqs/server";
import type { UsageFilter } from "@/lib/model/usage";

/** The address has the names of the API's query, so one can be turned into the other. */
export const usageSearch = {
  by: parseAsString.withDefault("project"),
  since: parseAsString.withDefault("30d"),
  project: parseAsString,
  cluster: parseAsString,
};
export type UsageSearch = inferParserType<typeof usageSearch>;

export function usageFilter(search: UsageSearch): UsageFilter {
  return Object.fromEntries(Object.entries(search).filter(([, value]) => value));
}
