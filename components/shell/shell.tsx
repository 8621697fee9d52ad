"use client";
import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import { Toaster } from "sonner";
import { LaunchNotifications } from "@/components/launch/notifications";
import { LifetimeBanners } from "@/components/lifetime/lifetime-banners";
import { Banners } from "./banners";
import { loadChunk } from "./load-chunk";
import { TopBar } from "./top-bar";

// Fetched once the page works, and not at their first use, by when the server may be out of reach.
const Dialogs = dynamic(() => loadChunk(() => import("./dialogs")).then((loaded) => loaded.Dialogs), { ssr: false });

const toastLook = {
  toast: "floating flex w-full items-start gap-2.5 py-3 pr-10 pl-3.5 font-sans text-sm wrap-anywhere",
  icon: "relative mt-0.5 size-4 shrink-0 *:size-4",
  title: "font-medium",
  description: "text-muted!",
  success: "*:data-icon:text-good",
  error: "*:data-icon:text-bad",
  closeButton:
    "absolute top-2.5 right-2 grid size-6 place-items-center rounded bg-transparent! text-muted! hover:bg-wash!",
};

export function Shell({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <a href="#content" className="floating fixed top-2 left-2 px-3 py-2 not-focus:sr-only">
        Skip to the content
      </a>
      <header>
        <TopBar />
      </header>
      <Banners />
      <LifetimeBanners />
      <main id="content" tabIndex={-1} className="page pt-6 pb-24 outline-none">
        {children}
      </main>
      <Dialogs />
      <LaunchNotifications />
      <Toaster closeButton expand toastOptions={{ unstyled: true, classNames: toastLook }} />
    </>
  );
}
