import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { searchQuery, selectorFault } from "@/components/list/filters";
import type { Environment } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { matchesQuery } from "@/lib/model/list-filter";
import { titleOf } from "@/lib/model/names";

const SHOWN = 8;
/** The server does not rank, so more are asked for than are shown. */
const ASKED = 50;

/** Ranks an exact match first, and then those that have the text in their title. */
function best(rows: Environment[], text: string): Environment[] {
  const wanted = text.trim().toLowerCase();
  const rank = (row: Environment): number => {
    const title = titleOf(row).toLowerCase();
    return title === wanted || row.name === wanted ? 0 : title.includes(wanted) ? 1 : 2;
  };
  return rows.toSorted((a, b) => rank(a) - rank(b)).slice(0, SHOWN);
}

interface Found {
  rows: Environment[];
  total: number;
  searching: boolean;
  fault: string | undefined;
  /** The first row, once the server has answered. */
  first: () => Promise<Environment | undefined>;
}

/** The environments that a text finds among all that there are. With no text, the newest. */
export function useFound(text: string): Found {
  const client = useQueryClient();
  const query = searchQuery(text);
  // By name, `shop-1` comes before the many that only begin so.
  const options = queries.search(offshoot, text.trim() ? { ...query, sort: "name", limit: ASKED } : { limit: 5 });
  const { data, error, isPending, isPlaceholderData } = useQuery({ ...options, placeholderData: keepPreviousData });
  const fault = selectorFault(text) ?? (error ? toOffshootError(error).message : undefined);
  const items = fault ? [] : (data?.items ?? []);
  return {
    rows: best(isPlaceholderData ? items.filter(matchesQuery(query)) : items, text),
    total: fault || isPlaceholderData ? 0 : (data?.total ?? 0),
    searching: !fault && (isPending || isPlaceholderData),
    fault,
    first: () =>
      client.fetchQuery(options).then(
        (answer) => best(answer.items, text)[0],
        () => undefined,
      ),
  };
}
