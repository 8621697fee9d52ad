import { isOffshootError, OffshootError } from "@/lib/model/error";
import { describeHold } from "@/lib/model/held";
import type { Preconditions } from "@/lib/model/preconditions";
import type { Clock } from "@/lib/model/service";
import type { RecordHead } from "@/lib/store/record";
import { checkPreconditions } from "./preconditions";

/**
 * What an unattended or bulk operation asks of the stored record. Any guard, also an empty one, refuses an environment
 * that is held or pinned.
 */
export interface Guard {
  /** It deploys a push, which a pin lets through. */
  push?: boolean;
  /** It only follows a branch that is not the environment's own, so it wakes nothing and renews nothing. */
  background?: boolean;
  /** The values that the caller decided on. Comparing them needs no agreement between clocks. */
  seen?: Partial<Pick<RecordHead, "deployedAt" | "expiresAt">>;
  /** Any other objection, as the end of a sentence that begins "It was left alone, because". */
  unless?(record: RecordHead): string | undefined;
}

const CODES = ["held", "changed-since"];

/** The error's `cause` is the reason alone, for a caller that shows the name already. */
function leftAlone(name: string, code: string, cause: string, fix: string): OffshootError {
  const message = `${name} was left alone, because ${cause}.`;
  return new OffshootError({ class: "conflict", code, message, fix, cause });
}

function checkGuard({ push, background, seen = {}, unless }: Guard, record: RecordHead, now: number): void {
  const { name, intent, hold, deployedAt, expiresAt } = record;
  // A launch over a tombstone, or a teardown of one, takes nothing from anybody.
  if (intent === "deleted") return;
  const held = describeHold(push ? { hold } : record, now);
  if (held) {
    const fix = "Ask them to release it, and try again. A pipeline that must not wait can give --ignore-hold.";
    throw leftAlone(name, "held", `it is ${held}`, fix);
  }
  const objection =
    seen.deployedAt !== undefined && seen.deployedAt !== deployedAt
      ? "it was deployed in the meantime"
      : seen.expiresAt !== undefined && seen.expiresAt !== expiresAt
        ? "its lifetime was renewed in the meantime"
        : background && intent === "sleeping"
          ? "it is asleep"
          : unless?.(record);
  if (objection === undefined) return;
  throw leftAlone(name, "changed-since", objection, "Look at it again first.");
}

/** Throws unless the record is as the request's preconditions and the operation's guard ask. */
export function checkRecord(
  { preconditions, guard, clock }: { preconditions?: Preconditions; guard?: Guard; clock: Clock },
  name: string,
  record: RecordHead | undefined,
): void {
  checkPreconditions(name, preconditions, record, clock.now());
  if (record && guard) checkGuard(guard, record, clock.now());
}

/** Whether an operation was refused by its guard, which is a skip and not a failure. */
export function isGuardRefusal(error: unknown): error is OffshootError {
  return isOffshootError(error) && CODES.includes(error.code);
}
