import { CornerDownLeft, PanelTop } from "lucide-react";
import type { MenuAction } from "@/components/ui/menu";

/** A row's buttons are reached through its environment, and a menu's button does nothing by itself. */
const controls = ":is(main, aside) :is(.command, [role=tab]):not([role=row] *, [aria-haspopup], [aria-selected=true])";

function commandFor(control: HTMLElement): MenuAction {
  const name = (control.dataset.command ?? control.ariaLabel ?? control.textContent).trim();
  if (control.role === "tab") {
    const run = (): void => void control.dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
    return { label: `Show ${name}`, icon: PanelTop, run };
  }
  const refusal = control.getAttribute("aria-description") ?? undefined;
  return { label: name, icon: CornerDownLeft, refusal, run: () => control.click() };
}

/** The buttons and tabs of the screen, read from the page so that no screen has to list its own a second time. */
export function screenCommands(): MenuAction[] {
  // What lies under a dialog is out of reach.
  if (document.querySelector("[role=dialog]")) return [];
  const commands = [...document.querySelectorAll<HTMLElement>(controls)].map(commandFor);
  // Of two with one name, nobody could tell which is meant.
  return commands.filter(({ label }) => commands.filter((other) => other.label === label).length === 1);
}
