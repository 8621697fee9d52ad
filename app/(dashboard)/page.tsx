import { createLoader } from "nuqs/server";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { filterSearch, listQuery } from "@/components/list/filters";
import { ListScreen } from "@/components/list/list-screen";

const loadFilters = createLoader(filterSearch);

export default async function EnvironmentsPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const query = listQuery(await loadFilters(searchParams), (await offshoot.overview()).actor);
  return withData(<ListScreen />, (cache) => cache.prefetchInfiniteQuery(queries.list(offshoot, query)));
}
