"use client";
import { Tooltip as Radix } from "radix-ui";
import { useState, type ReactNode } from "react";

/** With no text it shows nothing, but keeps its child mounted, and so focused. */
export function Tooltip({ text, children }: { text: string | undefined; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Radix.Provider delayDuration={200}>
      <Radix.Root open={open && text !== undefined} onOpenChange={(next) => setOpen(next && text !== undefined)}>
        <Radix.Trigger asChild>{children}</Radix.Trigger>
        <Radix.Portal>
          <Radix.Content sideOffset={6} collisionPadding={8} className="floating max-w-72 px-2.5 py-1.5 text-xs">
            {text}
          </Radix.Content>
        </Radix.Portal>
      </Radix.Root>
    </Radix.Provider>
  );
}
