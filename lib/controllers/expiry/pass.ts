import pLimit from "p-limit";
import type { Context } from "@/lib/operations/context";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import { passBrake, readBrake } from "@/lib/controllers/brake";
import { EXPIRED, type ExpiryOverview, type PassRequest, type PassResult } from "@/lib/model/expiry";
import { stoppedTeardown, type RecordHead } from "@/lib/store/record";
import { act, type Task } from "./act";
import { forgetLongGone } from "./forget";
import { endingOf, isDue, isUnfinished, shouldBeAsleep, whyUnusual } from "./rules";
import { followSleepRules } from "./timetable";
import { warnOwners } from "./warn";

export const AT_ONCE = 8;

/** A record that cannot be read is left out, and so is never touched. */
async function allHeads({ index, store }: Context): Promise<RecordHead[]> {
  if (index?.error) throw index.error;
  return index?.heads() ?? (await store.heads());
}

export async function currentHeads(context: Context): Promise<RecordHead[]> {
  return (await allHeads(context)).filter(({ intent }) => intent !== "deleted");
}

/** What is due and has passed the brake, and what an earlier pass left half done. */
export async function findTasks(
  context: Context,
  heads: RecordHead[],
  dryRun: boolean,
): Promise<Pick<PassResult, "brake"> & { tasks: Task[] }> {
  const { store, clock, projects } = context;
  const now = clock.now();
  const taskFor = (head: RecordHead): Task => ({ head, reason: EXPIRED });
  const facts = { total: heads.length, now, clusterTime: () => store.clusterTime() };
  const { cleared, brake } = await passBrake(context, {
    name: "expiry",
    candidates: heads.filter((head) => isDue(head, now) && !stoppedTeardown(head)).map(taskFor),
    unusual: (due) =>
      whyUnusual(
        due.map(({ head }) => head),
        facts,
        projects.expiry.brake,
      ),
    dryRun,
  });
  // One whose teardown waits for a person has passed the brake, and must not set it off by staying due.
  const waits = (head: RecordHead): boolean => isDue(head, now) && stoppedTeardown(head) !== undefined;
  const begun = heads.filter((head) => shouldBeAsleep(head, now) || isUnfinished(head, now) || waits(head));
  return { tasks: [...cleared, ...begun.map(taskFor)].sort((a, b) => (a.head.name < b.head.name ? -1 : 1)), brake };
}

/** One whole pass, for a cron job. It goes on past a failure. */
export async function expiryPass(context: Context, { dryRun = false }: PassRequest = {}): Promise<PassResult> {
  const heads = await currentHeads(context);
  const { tasks, brake } = await findTasks(context, heads, dryRun);
  const inTurn = pLimit(AT_ONCE);
  const acted = await inTurn.map(tasks, (task) => act(context, task, dryRun));
  if (!dryRun && !context.index) {
    // With no server, nothing else notices that an earlier teardown has ended.
    const deleting = heads.filter(({ intent }) => intent === "deleting");
    await inTurn.map(deleting, ({ name }) => settleTeardown(context, name).catch(() => false));
    await forgetLongGone(context, await allHeads(context)).catch(() => undefined);
  }
  const slept = acted.some(({ action, outcome }) => action === "sleep" && outcome === "done");
  const warned = await warnOwners(context, slept ? await currentHeads(context) : heads, dryRun);
  return { items: [...acted, ...(await followSleepRules(context, dryRun)), ...warned], brake };
}

export async function expiryOverview(context: Context): Promise<ExpiryOverview> {
  const [heads, brake] = await Promise.all([currentHeads(context), readBrake(context)]);
  const ending = heads.flatMap((head) => endingOf(head, context.clock.now(), context.projects.expiry) ?? []);
  return { brake, ending: ending.sort((a, b) => Date.parse(a.endsAt) - Date.parse(b.endsAt)) };
}
