import type { Hold, Pin } from "./hold";

/** A record, or a row of the list. */
export interface Holdable {
  hold?: Hold;
  pin?: Pin;
}

/** A hold that has ended stays in its record, and counts for nothing. */
export function standingHold({ hold }: Holdable, now: number): Hold | undefined {
  return hold && Date.parse(hold.until) > now ? hold : undefined;
}

/** Until when nothing automatic removes an environment or puts it to sleep. A pin has no end. */
export function heldUntil({ hold, pin }: Holdable): number {
  return pin ? Infinity : hold ? Date.parse(hold.until) : -Infinity;
}

/** Held or pinned. */
export function isHeld(environment: Holdable, now: number): boolean {
  return heldUntil(environment) > now;
}

/** Such as "held by dana (Testing checkout)". */
export function describeHold(environment: Holdable, now: number): string | undefined {
  const hold = standingHold(environment, now);
  if (hold) return `held by ${hold.by} (${hold.reason})`;
  return environment.pin && `pinned by ${environment.pin.by} (${environment.pin.reason})`;
}
