import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { EnvironmentScreen } from "@/components/environment/environment-screen";
import { UnmanagedScreen } from "@/components/environment/unmanaged-screen";
import { withEnvironment, type Params } from "./with-environment";

export default async function EnvironmentPage({
  params,
  searchParams,
}: {
  params: Params;
  searchParams: SearchParams;
}): Promise<ReactNode> {
  const offshoot = await signedIn();
  const { tab } = await searchParams;
  return withEnvironment(params, (environment) => {
    const Screen = environment.managed ? EnvironmentScreen : UnmanagedScreen;
    return withData(<Screen key={environment.name} first={environment} />, async (cache) => {
      cache.setQueryData(queries.detail(offshoot, environment.name).queryKey, environment);
      if (tab === "history" && environment.managed)
        await cache.prefetchQuery(queries.history(offshoot, environment.name));
    });
  });
}
