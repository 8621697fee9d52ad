import type { QueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { withData } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { Providers } from "@/components/data/providers";
import { queries } from "@/components/data/queries";
import { Shell } from "@/components/shell/shell";
import { MANY_ENVIRONMENTS } from "@/lib/model/cleanup-terms";
import type { Offshoot } from "@/lib/model/service";

async function prefetchStaleCount(cache: QueryClient, offshoot: Offshoot): Promise<void> {
  const list = await offshoot.list({ limit: 1 }).catch(() => undefined);
  if ((list?.total ?? 0) < MANY_ENVIRONMENTS) await cache.prefetchQuery(queries.staleCount(offshoot));
}

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const offshoot = await signedIn();
  return (
    <Providers overview={await offshoot.overview()}>
      {await withData(<Shell>{children}</Shell>, (cache) =>
        Promise.all([cache.prefetchQuery(queries.expiry(offshoot)), prefetchStaleCount(cache, offshoot)]),
      )}
    </Providers>
  );
}
