import { createLoader } from "nuqs/server";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { ActivityScreen } from "@/components/activity/activity-screen";
import { activityFilter, activitySearch } from "@/components/activity/filters";
import { queries } from "@/components/data/queries";

const loadSearch = createLoader(activitySearch);

export default async function ActivityPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const filter = activityFilter(await loadSearch(searchParams));
  return withData(<ActivityScreen />, (cache) => cache.prefetchInfiniteQuery(queries.activity(offshoot, filter)));
}
