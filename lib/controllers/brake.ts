import { hash } from "node:crypto";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import type { Brake } from "@/lib/model/brake";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import { timestamp } from "@/lib/model/service";
import { count, enumerate } from "@/lib/model/text";
import type { ExpiryConfig } from "@/lib/config/expiry";
import type { BrakeState, Stop } from "@/lib/store/brake";
import { isSameJson } from "@/lib/store/document";
import type { RecordHead } from "@/lib/store/record";
import { sendNotice } from "./notices";

interface Candidate {
  head: RecordHead;
  reason: string;
}

interface Removals {
  /** Such as `expiry`. Each source of removals has a stop of its own. */
  name: string;
  /** All that it would remove now. */
  candidates: Candidate[];
  /** Why removing these is unusual, as a sentence, if it is. */
  unusual(heads: RecordHead[]): string | undefined | Promise<string | undefined>;
  dryRun?: boolean;
  /** The brake as a watch last saw it. While nothing is to go or to change by that, the cluster is not asked. */
  watched?: BrakeState;
}

export interface Braked {
  /** By name: the candidates that may go. */
  cleared: Map<string, Candidate & { approvedBy?: string }>;
  brake: Brake | null;
}

type Stopped = Stop["items"][number];

export function isUnusualShare(amount: number, total: number, { atLeast, share }: ExpiryConfig["brake"]): boolean {
  return amount >= atLeast && amount > total * share;
}

function versionOf({ id, deployedAt, expiresAt }: RecordHead): string {
  return hash("sha256", `${id} ${deployedAt} ${expiresAt}`).slice(0, 12);
}

function brakeOf({ stops }: BrakeState): Brake | null {
  const waiting = ({ approvedBy }: Stopped): boolean => approvedBy === undefined;
  const standing = Object.values(stops).filter(({ items }) => items.some(waiting));
  const [since] = standing.map((stop) => stop.since).sort();
  if (since === undefined) return null;
  const byName = new Map(standing.flatMap((stop) => stop.items.filter(waiting)).map((item) => [item.name, item]));
  const items = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const versions = items.map(({ version }) => version).join();
  return {
    since,
    causes: standing.map(({ cause }) => cause),
    items: items.map(({ version, approvedBy, ...item }) => item),
    digest: hash("sha256", versions).slice(0, 16),
  };
}

export async function readBrake({ store }: Context): Promise<Brake | null> {
  return brakeOf(await store.brake.read());
}

async function announce(context: Context, cause: string, names: string[]): Promise<void> {
  const stopped = `Stopped short of ${enumerate(names)}`;
  recordActivity(context, null, { action: "brake", reason: cause, detail: stopped });
  const advice = "None of them is removed until an admin reviews this, in the dashboard or with `offshoot cleanup`.";
  await sendNotice(context, [`Offshoot has stopped cleaning up. ${cause}`, advice]).catch((error: unknown) => {
    const detail = toOffshootError(error).message;
    recordActivity(context, null, { action: "warn", reason: cause, outcome: "failed", detail });
  });
}

/**
 * Says which of the candidates may go. A stop stands, and takes in what falls due later, until an admin approves or
 * none of what it stopped at is due any more.
 */
export async function applyBrake(context: Context, removals: Removals): Promise<Braked> {
  const { name, candidates, unusual, dryRun, watched } = removals;
  const { store, clock } = context;
  let cleared: Braked["cleared"] = new Map();
  let news: { cause: string; names: string[] } | undefined;

  async function judge(state: BrakeState): Promise<BrakeState> {
    const { [name]: before, ...others } = state.stops;
    const known = new Map(before?.items.map((item) => [item.version, item]));
    const all = candidates.map((item) => ({ ...item, approvedBy: known.get(versionOf(item.head))?.approvedBy }));
    const open = all.filter(({ approvedBy }) => approvedBy === undefined);
    const standing = open.some(({ head }) => known.has(versionOf(head))) ? before : undefined;
    const cause = standing?.cause ?? (open.length > 0 ? await unusual(open.map(({ head }) => head)) : undefined);
    const approved = all.filter(({ approvedBy }) => approvedBy !== undefined);
    cleared = new Map((cause === undefined ? all : approved).map((item) => [item.head.name, item]));
    news = undefined;

    const items = (cause === undefined ? approved : all)
      .map(({ head, reason, approvedBy }): Stopped => {
        const { name, project, branch, owner } = head;
        return { name, project, branch, owner, reason, version: versionOf(head), approvedBy };
      })
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    if (items.length === 0) return { ...state, stops: others };
    const since = (cause === undefined ? before : standing)?.since ?? timestamp(clock);
    const next = { ...state, stops: { ...others, [name]: { since, cause: cause ?? before?.cause ?? "", items } } };
    const digest = brakeOf(next)?.digest;
    // Two servers whose clocks differ set and clear the same stop in turn, and must not say so each time.
    if (cause === undefined || standing || digest === state.announced) return next;
    news = { cause, names: open.map(({ head }) => head.name) };
    return { ...next, announced: digest };
  }

  if (watched && (candidates.length === 0 || watched.stops[name])) {
    if (isSameJson(await judge(watched), watched) && cleared.size === 0) return { cleared, brake: brakeOf(watched) };
  }
  const state = dryRun ? await judge(await store.brake.read()) : await store.brake.update(judge);
  if (news && !dryRun) await announce(context, news.cause, news.names);
  return { cleared, brake: brakeOf(state) };
}

export function staleBrake(brake: Brake | null): OffshootError {
  return new OffshootError({
    class: "conflict",
    code: "stale-brake",
    message: brake
      ? `The brake now holds ${count(brake.items.length, "environment")}, which are not the ones that were reviewed.`
      : "The brake is not on, so there is nothing to approve.",
    fix: "Nothing was approved. Review it again, in the dashboard or with `offshoot cleanup --dry-run`.",
  });
}

/** Lets exactly the reviewed environments go at the next pass. */
export async function approveBrake(context: Context, digest: string): Promise<void> {
  let names: string[] = [];
  await context.store.brake.update((state) => {
    const brake = brakeOf(state);
    if (brake?.digest !== digest) throw staleBrake(brake);
    names = brake.items.map(({ name }) => name);
    const approve = (item: Stopped): Stopped => ({ ...item, approvedBy: item.approvedBy ?? context.actor.name });
    const approveAll = (stop: Stop): Stop => ({ ...stop, items: stop.items.map(approve) });
    const stops = Object.entries(state.stops).map(([name, stop]) => [name, approveAll(stop)]);
    return { ...state, stops: Object.fromEntries(stops) };
  });
  recordActivity(context, null, { action: "approve", detail: `Lifted the brake for ${enumerate(names)}` });
}
