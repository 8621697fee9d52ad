import type { Subject } from "@/lib/model/access";
import { OffshootError } from "@/lib/model/error";
import { enumerate } from "@/lib/model/text";
import { delay, within } from "@/lib/model/waiting";
import type { RecordHead } from "@/lib/store/record";
import { clusterNameOf, clusterUnavailable, inEachCluster, lastKnownRows, outageOf } from "./clusters";
import type { Context } from "./context";
import { isUnreadableRecord } from "./records";

/** A cluster that has an environment of some name, or its tombstone. */
export interface NameHolder {
  context: Context;
  subject: Subject;
  state: "live" | "deleting" | "deleted";
  /** When its last operation began. */
  changedAt: string;
}

/** How long clusters are given to answer, and how long the rest are given once one has the name. */
const PATIENCE_MS = { served: { any: 1000, rest: 0 }, direct: { any: 5000, rest: 1000 } };

export const standsThere = ({ state }: NameHolder): boolean => state !== "deleted";

function holderOfHead(context: Context, head: RecordHead): NameHolder {
  const state = head.intent === "deleting" || head.intent === "deleted" ? head.intent : "live";
  return { context, subject: head, state, changedAt: head.operations[0]?.startedAt ?? "" };
}

export function holderOfRow(context: Context, row: Subject | undefined): NameHolder | undefined {
  return row && { context, subject: row, state: "live", changedAt: "" };
}

/** From a server's memory. */
export function knownHolder(member: Context, name: string): NameHolder | undefined {
  const head = member.index?.view(name)?.head;
  if (head) return holderOfHead(member, head);
  return holderOfRow(member, member.fleet?.list?.rowsOf(clusterNameOf(member))?.get(name));
}

/** From the cluster's record. One that cannot be read still takes the name. */
export async function storedHolder(member: Context, name: string): Promise<NameHolder | undefined> {
  try {
    const record = await member.store.read(name);
    return record && holderOfHead(member, record);
  } catch (error) {
    if (isUnreadableRecord(error)) return holderOfRow(member, { project: null });
    throw error;
  }
}

interface Asked {
  holders: NameHolder[];
  /** Why a cluster that may have the name could not say. */
  doubt?: OffshootError;
}

/** Asks all clusters at once. For one that does not answer in time, what was last known of it stands. */
export async function askHolders(
  context: Context,
  name: string,
  ask = storedHolder,
  waitsForAll = false,
): Promise<Asked> {
  const members = inEachCluster(context);
  const patience = context.index ? PATIENCE_MS.served : PATIENCE_MS.direct;
  const answers = new Map<Context, { holder?: NameHolder } | { error: unknown }>();
  const found = new Promise<void>((resolve) => {
    const asking = members.map(async (member) => {
      const outage = outageOf(member);
      const answer = outage
        ? { error: outage.cause }
        : await ask(member, name).then(
            (holder) => ({ holder }),
            (error: unknown) => ({ error }),
          );
      answers.set(member, answer);
      if (!waitsForAll && "holder" in answer && answer.holder?.state === "live")
        void delay(patience.rest, context.signal).then(resolve);
    });
    void Promise.all(asking).then(() => resolve());
  });
  await within(patience.any, found);
  context.signal.throwIfAborted();
  const asked: Asked = { holders: [] };
  for (const member of members) {
    const answer = answers.get(member);
    if (answer && !("error" in answer)) {
      if (answer.holder) asked.holders.push(answer.holder);
      continue;
    }
    const rows = await lastKnownRows(member);
    const holder =
      knownHolder(member, name) ??
      holderOfRow(
        member,
        rows?.find((row) => row.name === name),
      );
    if (holder) asked.holders.push(holder);
    // With no server running, what is stored of a cluster may be old.
    else if (!rows || !context.index) asked.doubt ??= clusterUnavailable(member, answer?.error);
  }
  return asked;
}

export function ambiguousName(name: string, holders: { context: Context }[]): OffshootError {
  const clusters = holders.map(({ context }) => clusterNameOf(context));
  return new OffshootError({
    class: "conflict",
    code: "ambiguous-name",
    message: `There is an environment named ${name} in each of the clusters ${enumerate(clusters)}.`,
    fix: `Say which is meant: write ${name}@${clusters[0]}, or add --cluster or ?cluster=.`,
  });
}
