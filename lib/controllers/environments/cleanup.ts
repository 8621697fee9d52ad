import pLimit from "p-limit";
import { readBrake } from "@/lib/controllers/brake";
import { endingOf } from "@/lib/controllers/rules/expiry";
import type { Context } from "@/lib/operations/context";
import { borrowIndex } from "@/lib/operations/indexed";
import { writingOperation } from "@/lib/live/status";
import type { ExpiryOverview, PassItem, PassRequest, PassResult } from "@/lib/model/expiry";
import type { RecordHead } from "@/lib/store/record";
import { lossOf } from "@/lib/controllers/control-namespace";
import { decide } from "./decision";
import { brakeExpiries } from "./expiry-brake";
import { perform } from "./perform";
import { warnOwners } from "./warn";

const AT_ONCE = 8;

/** A record that cannot be read is left out, and so is never touched. */
export async function readHeads({ index, store }: Context): Promise<RecordHead[]> {
  if (index?.error) throw index.error;
  return index?.heads() ?? (await store.heads());
}

/** Does once what a server's controller does all the time, for a cron job. It goes on past a failure. */
export async function cleanUp(context: Context, { dryRun = false }: PassRequest = {}): Promise<PassResult> {
  const { store, projects, served, clock } = context;
  const loss = lossOf(context);
  if (loss) throw loss;
  const heads = (await readHeads(context)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const braked = await brakeExpiries(context, heads, dryRun);
  // Only the sleep rules need a status, and with it the right to watch workloads.
  const live = projects.all().some(({ sleep }) => sleep) ? await borrowIndex(context, {}) : undefined;
  async function reconcile(head: RecordHead): Promise<PassItem | undefined> {
    // A server resumes what was interrupted by itself.
    const interrupted =
      !served && writingOperation(head) !== undefined && !(await store.isLocked(head.name).catch(() => true));
    const decision = decide(context, { head, interrupted, status: live?.index.state(head.name)?.status });
    return decision.action.at <= clock.now() ? perform(context, decision, braked, dryRun) : undefined;
  }
  const performed = await pLimit(AT_ONCE)
    // What rejects is housekeeping, such as deleting a tombstone, which the next pass makes up for.
    .map(heads, (head) => reconcile(head).catch(() => undefined))
    .finally(() => live?.close());
  const items = performed.flatMap((item) => item ?? []);
  const slept = items.some(({ action, outcome }) => action === "sleep" && outcome === "done");
  const warned = await warnOwners(context, slept ? await readHeads(context) : heads, dryRun);
  return { items: [...items, ...warned], brake: braked.brake };
}

export async function expiryOverview(context: Context): Promise<ExpiryOverview> {
  const [heads, brake] = await Promise.all([readHeads(context), readBrake(context)]);
  const ending = heads.flatMap((head) => endingOf(head, context.clock.now(), context.projects.expiry) ?? []);
  return { brake, ending: ending.sort((a, b) => Date.parse(a.endsAt) - Date.parse(b.endsAt)) };
}
