import { createLoader } from "nuqs/server";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { usageFilter, usageSearch } from "@/components/usage/filters";
import { UsageScreen } from "@/components/usage/usage-screen";

const loadSearch = createLoader(usageSearch);

export default async function UsagePage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const filter = usageFilter(await loadSearch(searchParams));
  return withData(<UsageScreen />, (cache) => cache.prefetchQuery(queries.usage(offshoot, filter)));
}
