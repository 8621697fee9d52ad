export const reasonCodes = [
  "stuck",
  "leftover",
  "expired",
  "merged",
  "closed",
  "branch-deleted",
  "failed",
  "not-deployed",
  "empty",
  "no-branch",
] as const;

/** The time since the last deploy. Each holds what is younger than its `days`. */
export const ages = [
  { label: "Under a day", days: 1 },
  { label: "1–7 days", days: 7 },
  { label: "7–30 days", days: 30 },
  { label: "Over 30 days", days: Infinity },
] as const;

/** From this many on, finding what is stale takes long enough that no page's first paint waits for it. */
export const MANY_ENVIRONMENTS = 500;
