import { isOffshootError, OffshootError } from "@/lib/model/error";
import { describeHold } from "@/lib/model/held";
import type { RecordHead } from "@/lib/store/record";

/**
 * What an unattended or bulk operation asks of the stored record. Any guard, also an empty one, refuses an environment
 * that is held or pinned.
 */
export interface Guard {
  /** It deploys a push, which a pin lets through. */
  push?: boolean;
  /** The values that the caller decided on. Comparing them needs no agreement between clocks. */
  seen?: Partial<Pick<RecordHead, "deployedAt" | "expiresAt">>;
  /** Any other objection, as the end of a sentence that begins "It was left alone, because". */
  unless?(record: RecordHead): string | undefined;
}

const CODES = ["held", "changed-since"];

export function checkGuard({ push, seen = {}, unless }: Guard, record: RecordHead, now: number): void {
  const { name, intent, hold, deployedAt, expiresAt } = record;
  // A launch over a tombstone, or a teardown of one, takes nothing from anybody.
  if (intent === "deleted") return;
  const held = describeHold(push ? { hold } : record, now);
  if (held) {
    const fix = "Ask them to release it, and try again. A pipeline that must not wait can give --ignore-hold.";
    const message = `${name} was left alone, because it is ${held}.`;
    throw new OffshootError({ class: "conflict", code: "held", message, fix });
  }
  const objection =
    seen.deployedAt !== undefined && seen.deployedAt !== deployedAt
      ? "it was deployed in the meantime"
      : seen.expiresAt !== undefined && seen.expiresAt !== expiresAt
        ? "its lifetime was renewed in the meantime"
        : unless?.(record);
  if (objection === undefined) return;
  const message = `${name} was left alone, because ${objection}.`;
  throw new OffshootError({ class: "conflict", code: "changed-since", message, fix: "Look at it again first." });
}

/** Whether an operation was refused by its guard, which is a skip and not a failure. */
export function isGuardRefusal(error: unknown): error is OffshootError {
  return isOffshootError(error) && CODES.includes(error.code);
}
