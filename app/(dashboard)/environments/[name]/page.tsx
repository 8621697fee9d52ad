import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { EnvironmentScreen } from "@/components/environment/environment-screen";
import { UnmanagedScreen } from "@/components/environment/unmanaged-screen";
import { qualifiedName } from "@/lib/model/cluster-names";
import { namedBy, withEnvironment, type Params } from "./with-environment";

export default async function EnvironmentPage({
  params,
  searchParams,
}: {
  params: Params;
  searchParams: SearchParams;
}): Promise<ReactNode> {
  const offshoot = await signedIn();
  const { tab } = await searchParams;
  return withEnvironment(await namedBy(params, searchParams), (environment) => {
    const Screen = environment.managed ? EnvironmentScreen : UnmanagedScreen;
    return withData(<Screen key={qualifiedName(environment)} first={environment} />, async (cache) => {
      cache.setQueryData(queries.detail(offshoot, qualifiedName(environment)).queryKey, environment);
      if (tab === "history" && environment.managed)
        await cache.prefetchQuery(queries.history(offshoot, qualifiedName(environment)));
    });
  });
}
