import { parseAsBoolean, parseAsString, parseAsStringLiteral, type inferParserType } from "nuqs/server";
import type { ListQuery, Status } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { parseSelector } from "@/lib/model/selector";

export const listedStatuses = ["deploying", "waiting", "ready", "failed", "sleeping", "deleting"] satisfies Status[];

export const filterSearch = {
  q: parseAsString.withDefault(""),
  mine: parseAsBoolean.withDefault(false),
  project: parseAsString,
  cluster: parseAsString,
  status: parseAsStringLiteral(listedStatuses),
  group: parseAsString,
};
export type Filters = inferParserType<typeof filterSearch>;

/** One box takes both, and an operator tells a label selector from words to search for. */
function isSelector(text: string): boolean {
  return /[=<>]|(^|,)\s*!|\s(not)?in\s*\(/.test(text);
}

export function selectorFault(text: string): string | undefined {
  try {
    if (isSelector(text)) parseSelector(text);
    return undefined;
  } catch (error) {
    const { message, fix } = toOffshootError(error);
    return `${message} ${fix}`;
  }
}

/** A selector that is not valid, as when it is half typed, filters nothing. */
export function searchQuery(q: string): Pick<ListQuery, "selector" | "q"> {
  const text = selectorFault(q) ? "" : q.trim();
  return !text ? {} : isSelector(text) ? { selector: text } : { q: text };
}

export function listQuery({ q, mine, project, cluster, status }: Filters, actor: string): ListQuery {
  return {
    ...searchQuery(q),
    ...(mine && { owner: actor }),
    ...(project && { project }),
    ...(cluster && { cluster }),
    ...(status && { status }),
  };
}

/** The search text after a click on a label: it narrows a selector, and replaces words. */
export function withLabel(text: string, label: string): string {
  if (!isSelector(text) || selectorFault(text)) return label;
  return text.split(",").some((part) => part.trim() === label) ? text : `${text.trim()},${label}`;
}
