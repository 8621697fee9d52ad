import { setMaxListeners } from "node:events";
import type { Context } from "@/lib/operations/context";
import { watchEnvironment } from "@/lib/operations/indexed";
import { noSuchEnvironment } from "@/lib/operations/records";
import { unless } from "@/lib/kube/errors";
import { traitsOf } from "@/lib/kube/kinds";
import { followLogs, MAX_CONTAINERS } from "@/lib/live/logs/follow";
import { mergeByTime } from "@/lib/live/logs/merge";
import { LogReader } from "@/lib/live/logs/reader";
import { checkQuery, targetsOf } from "@/lib/live/logs/targets";
import type { LogLine, LogQuery } from "@/lib/model/stream";
import { count } from "@/lib/model/text";
import type { Redactor } from "@/lib/stack/redactor";
import { decodeRecord, type RecordHead } from "@/lib/store/record";

const PODS_MS = 15_000;

function notice(text: string): LogLine[] {
  return [{ pod: "", container: "", time: null, text, notice: true }];
}

/** A deploy may bring a new secret while a log is followed, so each revision has its redactor read. */
async function* redacted(
  batches: AsyncIterable<LogLine[]>,
  { store }: Context,
  currentHead: () => RecordHead,
): AsyncGenerator<LogLine[]> {
  let known: { revision: number; redactor: Redactor | undefined } | undefined;
  for await (const lines of batches) {
    const head = currentHead();
    // An account that may read logs and no revisions sees what kubectl would show it.
    if (!known || head.revision > known.revision)
      known = { revision: head.revision, redactor: await store.revisions.redactor(head).catch(unless(403)) };
    const { redactor } = known;
    yield redactor ? lines.map((line) => ({ ...line, text: redactor.text(line.text) })) : lines;
  }
}

/**
 * The logs of an environment's containers in batches, merged by time. `tail` counts for each container. It ends
 * quietly when the context's signal aborts. Secret parameters are hidden.
 */
export async function* logs(context: Context, name: string, query: LogQuery): AsyncGenerator<LogLine[]> {
  const { index, stored, close } = await watchEnvironment(context, name);
  const stopper = new AbortController();
  const cluster = context.cluster.until(stopper.signal);
  setMaxListeners(0, cluster.signal ?? stopper.signal);
  try {
    const record = decodeRecord(stored);
    await index.until(() => index.view(name)?.hasObjects !== false || !!index.error, context.signal, PODS_MS);
    const view = index.view(name);
    if (!view || view.head.intent === "deleted") throw noSuchEnvironment(name);
    const blind = view.podsError ?? (view.hasObjects ? undefined : index.error);
    if (blind) throw blind;
    const workloads = record.inventory.filter((entry) => traitsOf(entry).stage === "workloads");
    checkQuery(view, query, workloads);

    const head = (): RecordHead => {
      const indexed = index.view(name)?.head;
      return indexed && indexed.revision > record.revision ? indexed : record;
    };
    const { previous, tail } = query;
    const follow = query.follow && !previous;
    const all = targetsOf(view, query);
    // Of many containers, those that never restarted would bury the few that did.
    const targets = previous && all.some(({ restarted }) => restarted) ? all.filter(({ restarted }) => restarted) : all;
    if (targets.length === 0) yield notice(`${query.workload ?? name} has no pods${follow ? " yet" : ""}.`);
    if (targets.length > MAX_CONTAINERS) {
      const which = `${MAX_CONTAINERS} of ${count(targets.length, "container")}`;
      yield notice(`These are the logs of ${which}. Choose a workload or a pod to see the others.`);
    }
    const readers = targets.slice(0, MAX_CONTAINERS).map((target) => new LogReader(cluster, target));
    yield* redacted(mergeByTime(readers.map((reader) => reader.read({ previous, tail }))), context, head);
    if (follow) yield* redacted(followLogs({ cluster, index, name, query }, readers), context, head);
  } catch (error) {
    if (!context.signal.aborted) throw error;
  } finally {
    stopper.abort();
    close();
  }
}
