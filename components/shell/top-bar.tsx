"use client";
import { Plus } from "lucide-react";
import Link, { useLinkStatus } from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { StaleBadge } from "@/components/cleanup/stale-count";
import { LaunchLink } from "@/components/launch/launch-link";
import { PaletteButton } from "@/components/palette/palette-button";
import { Logo } from "@/components/ui/logo";
import { AccountMenu } from "./account-menu";
import { destinations } from "./navigation";

/** A page comes with its data in it, which can take a moment. */
function Pending(): ReactNode {
  return useLinkStatus().pending && <span className="absolute inset-x-0 -bottom-0.5 h-0.5 animate-pulse bg-control" />;
}

export function TopBar(): ReactNode {
  const path = usePathname();
  return (
    <div className="border-b bg-surface">
      <div className="page flex items-center gap-x-2 max-md:flex-wrap max-md:pt-2.5 md:h-13">
        <Link
          href="/"
          className="flex shrink-0 items-center gap-2 rounded-md text-[0.9375rem] font-semibold tracking-tight max-md:mr-auto md:mr-5"
        >
          <Logo className="size-6" />
          <span className="max-sm:sr-only">Offshoot</span>
        </Link>
        <nav
          aria-label="Main"
          className="flex h-full min-w-0 flex-1 gap-1 overflow-x-auto max-md:order-last max-md:-mx-2 max-md:h-10 max-md:basis-full"
        >
          {destinations.map(
            ({ label, href, covers }) =>
              covers && (
                <Link
                  key={href}
                  href={href}
                  aria-current={covers.test(path) ? "page" : undefined}
                  className="relative flex shrink-0 items-center border-y-2 border-transparent px-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-b-brand aria-[current]:text-ink"
                >
                  {label}
                  {href === "/cleanup" && <StaleBadge />}
                  <Pending />
                </Link>
              ),
          )}
        </nav>
        <PaletteButton />
        <LaunchLink look={path === "/" ? "primary" : "normal"}>
          <Plus />
          <span>
            Launch<span className="max-sm:sr-only"> branch</span>
          </span>
        </LaunchLink>
        <AccountMenu />
      </div>
    </div>
  );
}
