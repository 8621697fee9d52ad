import { hash } from "node:crypto";
import { clustersOf } from "@/lib/config/clusters";
import { within } from "@/lib/model/waiting";
import { homeOf, inEachCluster, lastKnownRows, outageOf } from "@/lib/operations/clusters";
import { contextFor, type Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import { isExpired, lastUse } from "@/lib/model/expiry";
import { isHeld } from "@/lib/model/held";
import { problem, type Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { inParallel } from "@/lib/stack/concurrency";
import { isLive, type RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { refuseUnlessClear } from "./consent";
import type { Draft } from "./draft";
import { claimName } from "./placement";

/** No environment's name has a dot. */
const LOCK = "caps.count";
/** Another cluster that takes longer to list its records is counted as it was last known. */
const COUNT_MS = 1000;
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

/** A project's environments in other clusters: their records where those are at hand, and how many more are last known. */
async function elsewhere(context: Context, project: string): Promise<{ heads: RecordHead[]; more: number }> {
  const others = inEachCluster(context).filter((member) => member !== context);
  const found = await inParallel(others, async (member) => {
    const stored = outageOf(member) ? undefined : await within(COUNT_MS, member.store.heads()).catch(() => undefined);
    const heads = stored ?? (member.index?.loaded ? member.index.heads() : undefined);
    const rows = heads ? [] : ((await lastKnownRows(member)) ?? []);
    return { heads: heads ?? [], more: rows.filter((row) => row.managed && row.project === project).length };
  });
  return { heads: found.flatMap(({ heads }) => heads), more: found.reduce((sum, { more }) => sum + more, 0) };
}

/** Why a launch has no room. One that is being torn down has made room already; one that sleeps has not. */
export async function capBlockers(context: Context, target: Target): Promise<Problem[]> {
  const { store, actor, clock } = context;
  const { project } = target;
  if (!project || !isCapped(target)) return [];
  const { environments = Infinity, perPerson = Infinity } = project.caps ?? {};
  const [here, { heads, more }] = await Promise.all([store.heads(), elsewhere(context, project.name)]);
  const all = [...here, ...heads].filter((head) => head.project === project.name && isLive(head));
  const own = all.filter(({ owner }) => owner === actor.name);
  // Making room under a person's cap makes room in the project too, so that one is told first.
  if (!actor.unattended && !actor.machine && own.length >= perPerson) {
    const message = `${actor.name} has ${count(own.length, "environment")} of ${project.name}, and the cap is ${perPerson} for each person.`;
    return [reached(message, "perPerson", own, clock.now())];
  }
  if (all.length + more < environments) return [];
  const message = `${project.name} has ${count(all.length + more, "environment")}, and its cap is ${environments}.`;
  return [reached(message, "environments", all, clock.now())];
}

/** Claims the name, counts again and stores the launch under one Lease, so that simultaneous launches cannot both take the last place. */
export async function withinCaps<T>(
  context: Context,
  draft: Draft,
  record: (context: Context) => Promise<T>,
): Promise<T> {
  const { target } = draft;
  if (!target.record) await claimName(context, target.stack.name);
  if (!isCapped(target)) return record(context);
  // A project that launches in several clusters counts under one Lease for them all.
  const isSpread = target.project && clustersOf(target.project).length > 1 && !outageOf(homeOf(context));
  const [place, lock] = isSpread
    ? [homeOf(context), `${LOCK}.${hash("sha256", target.projectName ?? "").slice(0, 16)}`]
    : [context, LOCK];
  return withLease(place, lock, async (held) => {
    const locked = place === context ? held : contextFor(context, context.actor, held.signal, context.report);
    refuseUnlessClear({ ...draft.plan, blockers: await capBlockers(locked, draft.target) }, undefined);
    return record(locked);
  });
}
