import Link from "next/link";
import type { ReactNode } from "react";
import { signedIn } from "@/app/session";
import { Providers } from "@/components/data/providers";
import { Logo } from "@/components/ui/logo";

export default async function GoLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const offshoot = await signedIn();
  return (
    <Providers overview={await offshoot.overview()}>
      <header className="page flex h-12 items-center">
        <Link href="/" className="flex items-center gap-2 font-semibold">
          <Logo className="size-6" /> Offshoot
        </Link>
      </header>
      <main className="pt-[10dvh] pb-16">{children}</main>
    </Providers>
  );
}
