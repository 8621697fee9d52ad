import type { KnownRequest } from "@/lib/store/branch-note";

const MOST_KEPT = 5;

/** Puts a request in the place of what was known of it. A delivery may not say who wrote it, or when it ended. */
export function withRequest(known: KnownRequest[], request: KnownRequest, now: number): KnownRequest[] {
  const before = known.find(({ number }) => number === request.number);
  // It ended no later than it was first heard to have, whatever the forge's clock says.
  const endedAt = request.state === "open" ? undefined : Math.min(request.endedAt ?? now, before?.endedAt ?? now);
  const merged = { ...request, author: request.author || (before?.author ?? ""), endedAt };
  return [merged, ...known.filter((other) => other !== before)]
    .sort((a, b) => Number(b.state === "open") - Number(a.state === "open") || b.number - a.number)
    .slice(0, MOST_KEPT);
}

/** Whether a delivery is older than what is known. Forges count in seconds, so on a tie only a reopening revives. */
export function isLate(known: KnownRequest[], delivered: KnownRequest, reopened: boolean): boolean {
  const before = known.find(({ number }) => number === delivered.number);
  if (!before) return false;
  if (before.state === "merged" || delivered.state === "merged") return before.state === "merged";
  const ahead = (delivered.updatedAt ?? NaN) - (before.updatedAt ?? NaN) || 0;
  return ahead < 0 || (ahead === 0 && before.state === "closed" && delivered.state === "open" && !reopened);
}
