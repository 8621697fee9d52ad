import { parseDuration } from "@/lib/model/duration";
import { isExpired } from "@/lib/model/expiry";
import { isHeld } from "@/lib/model/held";
import type { Command } from "@/lib/model/request";
import { lastTime } from "@/lib/config/schedule";
import type { SleepConfig } from "@/lib/config/sleep";
import type { RecordHead } from "@/lib/store/record";

export type Sleeper = Pick<
  RecordHead,
  "name" | "intent" | "sleep" | "usedAt" | "deployedAt" | "expiresAt" | "hold" | "pin"
>;
export type Switch = Extract<Command, { type: "sleep" | "wake" }>;

/** A project's rules at one moment. */
export interface Timetable {
  now: number;
  after?: string;
  /** When the schedule last said to sleep, and to wake. */
  bedtime: number;
  morning: number;
}

export function timetableOf({ after, at, wakeAt, timeZone = "UTC" }: SleepConfig, now: number): Timetable {
  const last = (when?: string): number => (when && lastTime(when, timeZone, now)) || -Infinity;
  return { now, after, bedtime: last(at), morning: last(wakeAt) };
}

/** All that Offshoot can know of use: a deploy, a wake, and the opening of the link. */
export function lastUse({ usedAt, deployedAt }: Pick<RecordHead, "usedAt" | "deployedAt">): number {
  return Math.max(Date.parse(deployedAt), Date.parse(usedAt ?? deployedAt));
}

/** What is due. It compares times and keeps no state, so a server that was down catches up. */
export function dueSwitch(head: Sleeper, { now, after, bedtime, morning }: Timetable): Switch | undefined {
  const { name, intent, sleep, usedAt } = head;
  if (isHeld(head, now) || isExpired(head, now)) return undefined;
  const night = bedtime > morning;
  if (intent === "sleeping") {
    const due = !night && sleep?.cause === "schedule" && Date.parse(sleep.since) < morning;
    return due ? { type: "wake", name, scheduled: true, request: { reason: "On the schedule" } } : undefined;
  }
  if (intent !== "running") return undefined;
  // A push does not set `usedAt`, so what it woke at night goes back to sleep. With no morning, there is no telling
  // night from day, and a push counts like anything else.
  const wanted = morning === -Infinity ? lastUse(head) : usedAt === undefined ? -Infinity : Date.parse(usedAt);
  if (night && wanted < bedtime)
    return { type: "sleep", name, cause: "schedule", request: { reason: "On the schedule" } };
  if (after !== undefined && now - lastUse(head) >= parseDuration(after))
    return { type: "sleep", name, cause: "unused", request: { reason: `Not used for ${after}` } };
  return undefined;
}
