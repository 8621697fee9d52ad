import { writingOperation } from "@/lib/live/status";
import { parseDuration } from "@/lib/model/duration";
import { isExpired, lastUse, OPENED_GRACE_MS } from "@/lib/model/expiry";
import { heldUntil } from "@/lib/model/held";
import { lastTime } from "@/lib/config/schedule";
import type { SleepConfig } from "@/lib/config/sleep";
import type { AutomaticAction, Observed, Rule, Timetable } from "./action";

const ON_SCHEDULE = "On the schedule";

export function timetableOf({ after, at, wakeAt, timeZone = "UTC" }: SleepConfig, now: number): Timetable {
  const last = (when?: string): number => (when && lastTime(when, timeZone, now)) || -Infinity;
  return { after, sleptAt: last(at), wokeAt: last(wakeAt) };
}

/** A rollout gets to its verdict first, a hold is waited for, and what has expired is left to expiry. */
function whenIdle(observed: Observed, action: AutomaticAction, now: number): AutomaticAction | undefined {
  const { head } = observed;
  const at = Math.max(action.at, heldUntil(head));
  if (at <= now && (isExpired(head, now) || !/ready|failed|sleeping/.test(observed.status ?? ""))) return undefined;
  return at === Infinity || (writingOperation(head) && !observed.interrupted) ? undefined : { ...action, at };
}

/** Until then there may be use that the gate has not stored yet. */
function useKnownAt({ head: { opened } }: Observed): number {
  return opened ? Date.parse(opened.writtenAt) + OPENED_GRACE_MS : 0;
}

export const sleepOnSchedule: Rule = (observed, { timetable }, now) => {
  const { head } = observed;
  if (!timetable || head.intent !== "running" || timetable.sleptAt <= timetable.wokeAt) return undefined;
  // A push does not set `usedAt`, so what it woke at night goes back to sleep. With no time to wake, there is no telling
  // night from day, and a push counts like anything else.
  const wantedAt = timetable.wokeAt === -Infinity ? lastUse(head) : Date.parse(head.usedAt ?? "");
  if (wantedAt >= timetable.sleptAt) return undefined;
  const at = Math.max(timetable.sleptAt, useKnownAt(observed));
  return whenIdle(observed, { type: "sleep", cause: "schedule", reason: ON_SCHEDULE, at }, now);
};

export const sleepWhenUnused: Rule = (observed, { timetable }, now) => {
  const { after } = timetable ?? {};
  if (after === undefined || observed.head.intent !== "running") return undefined;
  const at = Math.max(lastUse(observed.head) + parseDuration(after), useKnownAt(observed));
  return whenIdle(observed, { type: "sleep", cause: "unused", reason: `Not used for ${after}`, at }, now);
};

export const wakeOnSchedule: Rule = (observed, { timetable }, now) => {
  const { intent, sleep } = observed.head;
  if (!timetable || intent !== "sleeping" || sleep?.cause !== "schedule") return undefined;
  if (timetable.sleptAt > timetable.wokeAt || Date.parse(sleep.since) >= timetable.wokeAt) return undefined;
  return whenIdle(observed, { type: "wake", reason: ON_SCHEDULE, at: timetable.wokeAt }, now);
};

/** With no server to resume it, a sleep or a wake whose process died is finished by doing it again. */
export const redoSleepOrWake: Rule = ({ head, interrupted }, { timetable }, now) => {
  const isAutomatic = timetable !== undefined || head.sleep?.cause === "expiry";
  const { type, reason } = (isAutomatic && interrupted && writingOperation(head)) || {};
  if (type !== "sleep" && type !== "wake") return undefined;
  return { type, cause: head.sleep?.cause, reason, at: Math.max(now, heldUntil(head)) };
};
