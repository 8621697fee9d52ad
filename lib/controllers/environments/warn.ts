import pLimit from "p-limit";
import { recordActivity } from "@/lib/operations/activity";
import type { Context } from "@/lib/operations/context";
import { sendNotice, chatWebhookAddress } from "@/lib/controllers/notices";
import { problemsOf, toOffshootError } from "@/lib/model/error";
import type { Ending, PassItem } from "@/lib/model/expiry";
import type { RecordHead } from "@/lib/store/record";
import { shareLink } from "@/lib/controllers/branches/addresses";
import { endingOf } from "@/lib/controllers/rules/expiry";
import { decide } from "./decision";

/** Slack takes about one message a second, and cuts long ones. */
const MOST_IN_A_MESSAGE = 25;

function describeEnd({ endsAt, expired }: Ending): string {
  const when = `${endsAt.slice(0, 10)} ${endsAt.slice(11, 16)} UTC`;
  return expired ? `has expired and is asleep. It is removed with its data at ${when}` : `expires at ${when}`;
}

function detailOf(ending: Ending): string {
  return `To ${ending.owner}: it ${describeEnd(ending)}`;
}

function lineOf(ending: Ending): string {
  const { name, project, branch, owner } = ending;
  const what = branch ? `${name} (${[project, branch].filter(Boolean).join(", ")})` : name;
  const link = shareLink(name);
  return `${owner}: ${what} ${describeEnd(ending)}.${link ? ` Opening it keeps it: ${link}` : ""}`;
}

/** Of however many processes, one finds the record without `warnedOf`. */
async function claim({ store, clock, projects }: Context, { name, endsAt }: Ending): Promise<boolean> {
  let ours = false;
  await store.update(name, (record) => {
    ours = record.warnedOf !== endsAt && endingOf(record, clock.now(), projects.expiry)?.endsAt === endsAt;
    return ours ? { ...record, warnedOf: endsAt } : undefined;
  });
  return ours;
}

async function unclaim({ store }: Context, { name, endsAt }: Ending): Promise<void> {
  await store
    .briefly()
    .update(name, (record) => (record.warnedOf === endsAt ? { ...record, warnedOf: undefined } : undefined));
}

async function send(context: Context, endings: Ending[]): Promise<Ending[]> {
  const claimed: Ending[] = [];
  let fault: unknown;
  await pLimit(8).map(endings, async (ending) => {
    if (await claim(context, ending).catch((error: unknown) => void (fault = error))) claimed.push(ending);
  });
  try {
    if (fault) throw fault;
    if (claimed.length === 0) return [];
    const advice = `To keep ${claimed.length === 1 ? "it" : "one"}, extend it in the dashboard or with: offshoot extend`;
    await sendNotice(context, [...claimed.map(lineOf), `${advice} ${claimed[1] ? "NAME" : claimed[0]?.name}`]);
  } catch (error) {
    await Promise.allSettled(claimed.map((ending) => unclaim(context, ending)));
    throw error;
  }
  for (const ending of claimed) recordActivity(context, ending, { action: "warn", detail: detailOf(ending) });
  return claimed;
}

/** Tells the webhook of each end once. Never throws: a warning that could not be sent is left for a later pass. */
export async function warnOwners(context: Context, heads: RecordHead[], dryRun: boolean = false): Promise<PassItem[]> {
  if (context.projects.expiry.webhookEnv === undefined) return [];
  const { expiry } = context.projects;
  const near =
    expiry.webhookEnv === undefined ? [] : heads.filter((head) => endingOf(head, context.clock.now(), expiry));
  const waiting = near.flatMap((head) => {
    const { action } = decide(context, { head }, { timetable: undefined });
    return action.type === "warn" && action.at <= context.clock.now() ? action.ending : [];
  });
  const item = (ending: Ending, outcome: PassItem["outcome"]): PassItem => {
    return { name: ending.name, action: "warn", outcome, detail: detailOf(ending), problems: [] };
  };
  const items: PassItem[] = [];
  try {
    chatWebhookAddress(context);
    while (waiting.length > 0) {
      const batch = waiting.slice(0, MOST_IN_A_MESSAGE);
      const told = dryRun ? batch : await send(context, batch);
      items.push(...told.map((ending) => item(ending, dryRun ? "planned" : "done")));
      waiting.splice(0, batch.length);
    }
  } catch (error) {
    const failure = { detail: toOffshootError(error).message, problems: problemsOf(error) };
    items.push(...waiting.map((ending) => ({ ...item(ending, "failed"), ...failure })));
  }
  return items;
}
