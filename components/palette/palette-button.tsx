"use client";
import { Search } from "lucide-react";
import dynamic from "next/dynamic";
import { useEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import { loadChunk } from "@/components/shell/load-chunk";
import { Button } from "@/components/ui/button";

const PaletteHost = dynamic(() => loadChunk(() => import("./palette")).then((loaded) => loaded.PaletteHost), {
  ssr: false,
});

export function PaletteButton(): ReactNode {
  const [open, setOpen] = useState(false);
  const shortcut = useSyncExternalStore(
    () => () => undefined,
    () => (/Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ K" : "Ctrl K"),
    () => "",
  );

  useEffect(() => {
    function onKey(event: KeyboardEvent): void {
      if (!(event.metaKey || event.ctrlKey) || event.key.toLowerCase() !== "k") return;
      event.preventDefault();
      setOpen((was) => !was);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <>
      <Button
        icon={Search}
        aria-keyshortcuts="Control+K Meta+K"
        onClick={() => setOpen(true)}
        className="font-normal! text-muted sm:w-44"
      >
        <span className="mr-auto max-sm:sr-only">Go to…</span>
        <kbd aria-hidden className="font-sans text-xs max-sm:hidden">
          {shortcut}
        </kbd>
      </Button>
      <PaletteHost open={open} onClose={() => setOpen(false)} />
    </>
  );
}
