import { parseAsString, parseAsStringLiteral, type inferParserType } from "nuqs/server";
import { searchQuery } from "@/components/list/filters";
import type { QueueQuery } from "@/lib/model/cleanup";
import { reasonCodes } from "@/lib/model/cleanup-terms";
import { readDuration } from "@/lib/model/duration-text";
import { origins } from "@/lib/model/names";

export const FIRST_ROWS = 100;

export const queueSearch = {
  q: parseAsString.withDefault(""),
  show: parseAsStringLiteral(["stale", "all"]).withDefault("stale"),
  project: parseAsString,
  cluster: parseAsString,
  group: parseAsStringLiteral(["cluster"]),
  reason: parseAsStringLiteral(reasonCodes),
  origin: parseAsStringLiteral(origins),
  olderThan: parseAsString,
};
export type QueueSearch = inferParserType<typeof queueSearch>;

export function isPeriod(olderThan: string | null): olderThan is string {
  return readDuration(olderThan ?? "") !== undefined;
}

/** Empty when nothing narrows the queue. */
export function queueFilter({ q, project, cluster, reason, origin, olderThan }: QueueSearch): QueueQuery {
  return {
    ...searchQuery(q),
    ...(project && { project }),
    ...(cluster && { cluster }),
    ...(reason && { reason }),
    ...(origin && { origin }),
    ...(isPeriod(olderThan) && { olderThan }),
  };
}
