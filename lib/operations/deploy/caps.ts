import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { isExpired, lastUse } from "@/lib/model/expiry";
import { isHeld } from "@/lib/model/held";
import { problem, type Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { isLive, type RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { refuseUnlessClear } from "./consent";
import type { Draft } from "./draft";

/** No environment's name has a dot. */
const LOCK = "caps.count";
const SUGGESTED = 5;

function unusedFor(head: RecordHead, now: number): string {
  const minutes = Math.max(0, Math.floor((now - lastUse(head)) / 60_000));
  if (minutes < 120) return count(minutes, "minute");
  return minutes < 48 * 60 ? count(Math.floor(minutes / 60), "hour") : count(Math.floor(minutes / 1440), "day");
}

function describe(head: RecordHead, now: number): string {
  const facts = [
    head.branch,
    `owned by ${head.owner}`,
    isExpired(head, now) && "expired",
    head.intent === "sleeping" && "sleeping",
    `not used for ${unusedFor(head, now)}`,
  ];
  return `${head.name}: ${facts.filter(Boolean).join(", ")}`;
}

function reached(message: string, key: string, counted: RecordHead[], now: number): Problem {
  const free = counted
    .filter((head) => !isHeld(head, now))
    .sort((a, b) => Number(isExpired(b, now)) - Number(isExpired(a, now)) || lastUse(a) - lastUse(b))
    .slice(0, SUGGESTED);
  const names = free.slice(0, 3).map(({ name }) => name);
  const raise = `have caps.${key} raised in offshoot.yaml`;
  return problem({
    code: "cap-reached",
    message,
    evidence: free.map((head) => describe(head, now)),
    fix:
      free.length > 0
        ? `Tear down what is no longer needed, or ${raise}. Unused for longest: ${enumerate(names)}.`
        : `${counted.length > 0 ? "All are held or pinned. Release one and tear it down, or" : "To launch one,"} ${raise}.`,
  });
}

function isCapped({ record, project }: Target): boolean {
  return !record && (project?.caps?.environments ?? project?.caps?.perPerson) !== undefined;
}

/** Why a launch has no room. One that is being torn down has made room already; one that sleeps has not. */
export async function capBlockers({ store, actor, clock }: Context, target: Target): Promise<Problem[]> {
  const { project } = target;
  if (!project || !isCapped(target)) return [];
  const { environments = Infinity, perPerson = Infinity } = project.caps ?? {};
  const all = (await store.heads()).filter((head) => head.project === project.name && isLive(head));
  const own = all.filter(({ owner }) => owner === actor.name);
  // Making room under a person's cap makes room in the project too, so that one is told first.
  if (!actor.unattended && !actor.machine && own.length >= perPerson) {
    const message = `${actor.name} has ${count(own.length, "environment")} of ${project.name}, and the cap is ${perPerson} for each person.`;
    return [reached(message, "perPerson", own, clock.now())];
  }
  if (all.length < environments) return [];
  const message = `${project.name} has ${count(all.length, "environment")}, and its cap is ${environments}.`;
  return [reached(message, "environments", all, clock.now())];
}

/** Counts again and stores the launch under one Lease, so that simultaneous launches cannot both take the last place. */
export async function withinCaps<T>(
  context: Context,
  draft: Draft,
  record: (context: Context) => Promise<T>,
): Promise<T> {
  if (!isCapped(draft.target)) return record(context);
  return withLease(context, LOCK, async (locked) => {
    refuseUnlessClear({ ...draft.plan, blockers: await capBlockers(locked, draft.target) }, undefined);
    return record(locked);
  });
}
