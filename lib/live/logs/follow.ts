import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@/lib/kube/cluster";
import type { LiveIndex } from "@/lib/live/live-index";
import { Waiters } from "@/lib/live/waiters";
import { toOffshootError } from "@/lib/model/error";
import type { LogLine, LogQuery } from "@/lib/model/stream";
import { mergeByTime } from "./merge";
import { LogReader } from "./reader";
import { targetsOf } from "./targets";

/** The limit on logs that are read at once, since each takes a connection. */
export const MAX_CONTAINERS = 100;
const BATCH_DELAY_MS = 50;
const RETRY_MS = 1000;
/** How long the log of a pod that is gone may take to end. */
const LAST_LINES_MS = 10_000;

interface Following {
  /** Following stops when this client's signal aborts. */
  cluster: Cluster;
  index: LiveIndex;
  name: string;
  query: LogQuery;
}

async function* once(lines: LogLine[]): AsyncGenerator<LogLine[]> {
  yield lines;
}

/**
 * Carries on where `begun` have read to, through restarts, new pods and lost connections, until the environment is
 * gone. A container is read no further until its last lines are consumed, so memory stays bounded.
 */
export async function* followLogs(following: Following, begun: LogReader[]): AsyncGenerator<LogLine[]> {
  const { cluster, index, name, query } = following;
  const { signal } = cluster;
  const readers = new Map<string, LogReader>();
  const waiters = new Waiters();
  let present = new Set<string>();
  let pending: LogLine[][] = [];
  let failure: unknown;

  async function enqueue(batches: AsyncIterable<LogLine[]> | Iterable<LogLine[]>): Promise<void> {
    for await (const lines of batches) {
      const joined = pending;
      joined.push(lines);
      waiters.check();
      await waiters.until(() => pending !== joined, signal);
    }
  }

  async function keepReading(reader: LogReader, skipsBacklog: boolean): Promise<void> {
    const { key, run: firstRun } = reader.target;
    while (present.has(key)) {
      const { run, running } = reader.target;
      try {
        await enqueue(reader.read({ follow: true, tail: skipsBacklog && run === firstRun ? 0 : undefined }));
      } catch (error) {
        if (signal?.aborted || toOffshootError(error).class !== "unavailable") throw error;
        await enqueue(reader.notice("The connection to the cluster was lost. The log carries on when it is back."));
      }
      const again = running || reader.failed ? RETRY_MS : undefined;
      await waiters.until(() => reader.target.run !== run || !present.has(key), signal, again);
    }
    readers.delete(key);
    syncReaders();
  }

  function add(reader: LogReader, skipsBacklog: boolean): void {
    readers.set(reader.target.key, reader);
    keepReading(reader, skipsBacklog).catch((error: unknown) => {
      failure ??= error;
      waiters.check();
    });
  }

  function syncReaders(): void {
    const targets = targetsOf(index.view(name), query);
    const before = present;
    present = new Set(targets.map(({ key }) => key));
    for (const [key, reader] of readers) {
      if (before.has(key) && !present.has(key)) setTimeout(() => reader.giveUp(), LAST_LINES_MS).unref();
    }
    for (const target of targets) {
      const reader = readers.get(target.key);
      if (reader) reader.target = target;
      else if (readers.size < MAX_CONTAINERS) add(new LogReader(cluster, target), false);
    }
    waiters.check();
  }

  const isOver = (): boolean => readers.size === 0 && (index.view(name)?.head.intent ?? "deleted") === "deleted";
  const stopListening = index.onChange((which) => which === name && syncReaders());
  try {
    present = new Set(begun.map(({ target }) => target.key));
    for (const reader of begun) add(reader, query.tail === 0);
    syncReaders();
    while (!isOver()) {
      await waiters.until(() => pending.length > 0 || failure !== undefined || isOver(), signal);
      if (failure) throw failure;
      // Small batches wait to be joined. Large ones go out at once.
      if (pending.every((lines) => lines.length < 20)) await sleep(BATCH_DELAY_MS, undefined, { signal });
      const taken = pending;
      pending = [];
      waiters.check();
      yield* mergeByTime(taken.map(once));
    }
  } finally {
    stopListening();
  }
}
