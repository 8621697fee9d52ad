import type { KeyboardEvent } from "react";

/** The arrow keys go from row to row of a table. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
  if (!step || event.defaultPrevented || !(event.target instanceof HTMLElement)) return;
  const from = event.target.closest("[role=row]");
  const targets = [
    ...event.currentTarget.querySelectorAll<HTMLElement>(event.target.matches("input") ? "input" : "[data-name]"),
  ];
  const index = targets.findIndex((target) => from?.contains(target));
  if (index < 0) return;
  event.preventDefault();
  targets[index + step]?.focus();
}
