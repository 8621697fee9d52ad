import type { ReactNode } from "react";
import { signedIn } from "@/app/session";
import { Providers } from "@/components/data/providers";
import { Shell } from "@/components/shell/shell";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const offshoot = await signedIn();
  return (
    <Providers overview={await offshoot.overview()}>
      <Shell>{children}</Shell>
    </Providers>
  );
}
