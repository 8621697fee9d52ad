import { conflictCodes, type Conflict } from "@/lib/model/conflict";
import { refuse } from "@/lib/model/error";
import { describeHold, standingHold } from "@/lib/model/held";
import type { Preconditions } from "@/lib/model/preconditions";
import { shortCommit } from "@/lib/model/text";
import type { RecordHead } from "@/lib/store/record";

const differs = <Value>(seen: Value | undefined, now: Value): boolean => seen !== undefined && seen !== now;

/** Throws if the environment is no longer as the caller saw it. A hold or pin that has been lifted is in nobody's way. */
export function checkPreconditions(
  name: string,
  seen: Preconditions | undefined,
  record: RecordHead | undefined,
  now: number,
): void {
  if (!seen) return;
  function conflict(kind: Conflict, what: string, fix = "Look at it again first."): never {
    return refuse("conflict", conflictCodes[kind], `Nothing was done, because ${name} ${what}.`, fix);
  }
  if (!record || record.intent === "deleted") {
    if (seen.id || seen.revision !== undefined || seen.commit || seen.operation)
      conflict("gone", "has been torn down", "Launch it again, if it is still needed.");
    return;
  }
  if (seen.id === null) {
    // A launch waits for the teardown of the name's last environment, and is checked again.
    if (record.intent === "deleting") return;
    conflict("exists", "exists already", "Use that environment, or launch under another name.");
  }
  if (differs(seen.id, record.id)) conflict("replaced", "was torn down and launched again");
  const hold = standingHold(record, now);
  if (hold && differs(seen.hold, hold.since)) conflict("held", `is now ${describeHold({ hold }, now)}`);
  const { pin, revision, commit, operations } = record;
  if (pin && differs(seen.pin, pin.since)) conflict("held", `is now ${describeHold({ pin }, now)}`);
  if (differs(seen.revision, revision) || differs(seen.commit, commit))
    conflict("deployed", `is now at revision ${revision}${commit ? `, commit ${shortCommit(commit)}` : ""}`);
  if (differs(seen.operation, operations[0]?.id)) conflict("operation", "has had another operation since");
}
