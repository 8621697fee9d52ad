"use client";
import { Tooltip as Radix } from "radix-ui";
import type { ReactNode } from "react";

/** Shows above the middle of the button that holds it, for as long as it is mounted. */
export function Tooltip({ text, onClose }: { text: string; onClose: () => void }): ReactNode {
  return (
    <Radix.Provider disableHoverableContent>
      <Radix.Root open onOpenChange={onClose}>
        <Radix.Trigger asChild>
          <span className="pointer-events-none absolute h-7 w-px" />
        </Radix.Trigger>
        <Radix.Portal>
          <Radix.Content collisionPadding={8} className="floating max-w-72 px-2.5 py-1.5 text-xs">
            {text}
          </Radix.Content>
        </Radix.Portal>
      </Radix.Root>
    </Radix.Provider>
  );
}
