import type { Problem } from "@/lib/model/problem";

/** Called at each poll with what blocks a teardown. Returns true when it is time to stop waiting. */
export type Deadline = (holders: readonly Problem[]) => boolean;

/** Ends after `limitMs`, or when a finalizer or an API has been in the way for `heldMs` on end. */
export function deadlineAfter(limitMs: number, heldMs: number = Infinity): Deadline {
  const startedAt = performance.now();
  let heldSince: number | undefined;
  return (holders) => {
    const now = performance.now();
    heldSince = holders.length > 0 ? (heldSince ?? now) : undefined;
    return now - startedAt >= limitMs || now - (heldSince ?? now) >= heldMs;
  };
}
