import { parseAsString, parseAsStringLiteral, type inferParserType } from "nuqs/server";
import { ActivityOutcome, type ActivityFilter } from "@/lib/model/activity";

/** The address has the names of the API's query, so one can be turned into the other. */
export const activitySearch = {
  q: parseAsString.withDefault(""),
  environment: parseAsString,
  project: parseAsString,
  cluster: parseAsString,
  actor: parseAsString,
  action: parseAsString,
  outcome: parseAsStringLiteral(ActivityOutcome.options),
  since: parseAsString,
  until: parseAsString,
};
export type ActivitySearch = inferParserType<typeof activitySearch>;

export function activityFilter(search: ActivitySearch): ActivityFilter {
  return Object.fromEntries(Object.entries({ ...search, q: search.q.trim() }).filter(([, value]) => value));
}
