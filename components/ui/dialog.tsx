"use client";
import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { useCallback, useState, type ReactNode } from "react";
import { buttonStyle } from "./button-style";

interface FrameProps {
  onClose: () => void;
  /** A click outside does not close it, since something would be lost. */
  sticky?: boolean;
  children: ReactNode;
}

const openersOf = new WeakMap<Element, Element[]>();

/**
 * The element that has the focus, and then what opened the dialog that holds it, since that may close first.
 * A menu closes when an item is chosen, so its button counts instead.
 */
function findOpeners(): Element[] {
  if (typeof document === "undefined") return [];
  const button = document.activeElement?.closest("[role=menu]")?.getAttribute("aria-labelledby");
  const opener = button ? document.getElementById(button) : document.activeElement;
  if (!opener || opener === document.body) return [];
  const dialog = opener.closest("[role=dialog]");
  return [opener, ...((dialog && openersOf.get(dialog)) ?? [])];
}

/** Returns the focus to the dialog's opener, which may be gone, as the row of a torn-down environment is. */
function returnFocus(openers: Element[]): void {
  // Another dialog has taken this one's place, and keeps the focus.
  if (document.activeElement?.closest("[role=dialog]")) return;
  const opener = openers.find(({ isConnected }) => isConnected);
  const isThere = opener instanceof HTMLElement;
  const target = isThere ? opener : document.getElementById("content");
  target?.focus({ preventScroll: !isThere });
}

/** Open for as long as it is mounted. It must hold a `Dialog.Title`. */
export function DialogFrame({ onClose, sticky, onInput, children }: FrameProps & { onInput?: () => void }): ReactNode {
  // Radix returns focus only to its own trigger, and these dialogs open from menus, keys and addresses.
  const [openers] = useState(findOpeners);
  // A ref that changed would have Radix set up its focus trap again.
  const note = useCallback((dialog: HTMLElement | null) => void (dialog && openersOf.set(dialog, openers)), [openers]);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-50 bg-scrim" />
        <Radix.Content
          ref={note}
          aria-describedby={undefined}
          onInteractOutside={(event) => sticky && event.preventDefault()}
          onInput={onInput}
          onCloseAutoFocus={() => returnFocus(openers)}
          className="floating fixed inset-x-3 top-[10dvh] mx-auto flex max-h-[80dvh] max-w-xl flex-col overflow-hidden outline-none"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface Props extends FrameProps {
  title: string;
  footer: ReactNode;
  /** A class for a body that loads, so that the buttons stay where they are when it arrives. */
  height?: string;
}

export function Dialog({ title, footer, height, sticky, onClose, children }: Props): ReactNode {
  const [typedIn, setTypedIn] = useState(false);
  return (
    <DialogFrame onClose={onClose} sticky={sticky || typedIn} onInput={() => setTypedIn(true)}>
      <div className="flex items-start justify-between gap-3 px-5 pt-4 pb-2">
        <Radix.Title className="min-w-0 text-[1rem] leading-7 font-semibold wrap-anywhere line-clamp-3">
          {title}
        </Radix.Title>
        <Radix.Close aria-label="Close" className={buttonStyle("quiet")}>
          <X />
        </Radix.Close>
      </div>
      <div
        role="group"
        aria-label={title}
        tabIndex={0}
        className={clsx("space-y-3 overflow-y-auto px-5 pb-5 -outline-offset-2", height)}
      >
        {children}
      </div>
      <div className="flex flex-wrap justify-end gap-2 border-t bg-canvas px-5 py-3">{footer}</div>
    </DialogFrame>
  );
}
