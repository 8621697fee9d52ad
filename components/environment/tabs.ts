import { parseAsBoolean, parseAsString, parseAsStringLiteral } from "nuqs/server";

export const tabNames = ["rollout", "objects", "logs", "terminal", "history", "settings"] as const;
export type TabName = (typeof tabNames)[number];

/** All that an environment's page keeps in its address. Choosing a tab clears the rest. */
export const pageSearch = {
  tab: parseAsStringLiteral(tabNames).withDefault("rollout"),
  object: parseAsString,
  workload: parseAsString,
  pod: parseAsString,
  container: parseAsString,
  previous: parseAsBoolean.withDefault(false),
  find: parseAsString.withDefault(""),
  from: parseAsString,
  to: parseAsString,
};
