import { createLoader } from "nuqs/server";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { CleanupScreen } from "@/components/cleanup/cleanup-screen";
import { FIRST_ROWS, queueFilter, queueSearch } from "@/components/cleanup/filters";
import { queries } from "@/components/data/queries";

const loadSearch = createLoader(queueSearch);

export default async function CleanupPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const search = await loadSearch(searchParams);
  const query = { ...queueFilter(search), show: search.show, limit: FIRST_ROWS };
  return withData(<CleanupScreen />, (cache) =>
    Promise.all([
      cache.prefetchQuery({
        ...queries.queue(offshoot, query),
        queryFn: () => offshoot.queue({ ...query, quick: true }),
      }),
      cache.prefetchQuery(queries.bulkActions(offshoot)),
    ]),
  );
}
