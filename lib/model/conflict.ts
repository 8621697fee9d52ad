import { isOffshootError } from "./error";

/** The error code for each way in which an environment can differ from a request's preconditions. */
export const conflictCodes = {
  exists: "environment-exists",
  gone: "environment-gone",
  replaced: "environment-replaced",
  deployed: "deployed-since",
  held: "held-since",
  operation: "operation-since",
} as const;
export type Conflict = keyof typeof conflictCodes;

/** What had changed when a request was refused, if that is the reason. */
export function conflictOf(error: unknown): Conflict | undefined {
  if (!isOffshootError(error)) return undefined;
  // Some operations look for their environment before they take its Lease.
  if (error.code === "no-such-environment" || error.code === "being-deleted") return "gone";
  return (Object.keys(conflictCodes) as Conflict[]).find((conflict) => conflictCodes[conflict] === error.code);
}
