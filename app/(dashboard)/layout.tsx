import type { ReactNode } from "react";
import { withData } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { Providers } from "@/components/data/providers";
import { queries } from "@/components/data/queries";
import { Shell } from "@/components/shell/shell";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const offshoot = await signedIn();
  return (
    <Providers overview={await offshoot.overview()}>
      {await withData(<Shell>{children}</Shell>, (cache) =>
        Promise.all([cache.prefetchQuery(queries.expiry(offshoot)), cache.prefetchQuery(queries.staleCount(offshoot))]),
      )}
    </Providers>
  );
}
