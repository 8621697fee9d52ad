import type { IncomingMessage } from "node:http";
import type { Cluster } from "@/lib/kube/cluster";
import { statusOf, clusterUnreachable } from "@/lib/kube/errors";
import { POD } from "@/lib/live/kind-informers";
import { isOffshootError } from "@/lib/model/error";
import type { LogLine } from "@/lib/model/stream";
import { splitLines } from "@/lib/kube/watch";
import type { LogTarget } from "./targets";

/** How long a node may take to answer, so that one that is down does not hold up other pods' logs. */
const ANSWER_MS = 20_000;

export const LONGEST_LINE = 16_384;

export interface Stamped {
  /** With nine decimals, so that times compare as text. */
  time: string | null;
  text: string;
}

/** The kubelet's stamp is in the node's time zone, and older ones drop trailing zeros. */
const stamp = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)(?: |$)/;

function readStamped(line: string): Stamped {
  const [whole = "", seconds = "", fraction = "", zone = ""] = stamp.exec(line) ?? [];
  const inUtc = zone === "Z" || !whole ? seconds : (new Date(seconds + zone).toJSON()?.slice(0, 19) ?? seconds);
  const text = line.slice(whole.length).replace(/\r$/, "");
  return {
    time: whole ? `${inUtc}.${fraction.padEnd(9, "0")}Z` : null,
    text: text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE).replace(/\p{Cs}$/u, "")}… (cut)` : text,
  };
}

/** Gives each chunk's complete lines. Of a line that never ends it holds only as much as will be shown. */
export async function* stampedLines(chunks: AsyncIterable<string>): AsyncGenerator<Stamped[]> {
  for await (const lines of splitLines(chunks, LONGEST_LINE + 100)) yield lines.map(readStamped);
}

export interface Reading {
  previous?: boolean;
  follow?: boolean;
  tail?: number;
}

/** One container's log. Each read carries on after the last line of the one before. */
export class LogReader {
  /** The last read ended because the cluster was away or refused. */
  failed = false;
  private last: string | undefined;
  /** How many lines with the timestamp `last` have been delivered. */
  private atLast = 0;
  private lastNotice: string | undefined;
  private stopper: AbortController | undefined;

  constructor(
    private readonly cluster: Cluster,
    public target: LogTarget,
  ) {}

  /** An error about this one log becomes a notice. Only a lost cluster or a missing right is thrown. */
  async *read(reading: Reading): AsyncGenerator<LogLine[]> {
    const { target } = this;
    this.failed = false;
    if (reading.previous && !target.restarted)
      return yield* this.notice("It has not restarted, so it has no previous log.");
    if (!target.started)
      return yield* this.notice(`It has no log yet, because it has not started (${target.waiting}).`);
    const stopper = (this.stopper = new AbortController());
    const inTime = <T>(step: Promise<T>): Promise<T> => {
      const timer = setTimeout(() => stopper.abort(), ANSWER_MS);
      return step.finally(() => clearTimeout(timer));
    };
    try {
      const batches = stampedLines(await inTime(this.open(reading, stopper.signal)));
      const isNew = this.newLines();
      for (;;) {
        const batch = await (reading.follow ? batches.next() : inTime(batches.next()));
        if (batch.done) return;
        const lines = batch.value.filter(isNew).flatMap((line) => this.lineOf(line));
        if (lines.length > 0) yield lines;
      }
    } catch (error) {
      if (this.cluster.signal?.aborted) return;
      this.failed = true;
      const status = statusOf(error);
      if (stopper.signal.aborted) return yield* this.notice("Its log cannot be read: its node did not answer in time.");
      if (status?.code === 404) return yield* this.notice("Its pod is gone, and its log with it.");
      if (status && status.code !== 401 && status.code !== 403) {
        return yield* this.notice(`Its log cannot be read: ${status.message}`);
      }
      throw isOffshootError(error) ? error : clusterUnreachable(this.cluster.transport.server, error);
    } finally {
      stopper.abort();
    }
  }

  /** Ends a read that its node has left open. */
  giveUp(): void {
    this.stopper?.abort();
  }

  /** The same notice is not given twice in a row. */
  *notice(text: string): Generator<LogLine[]> {
    if (text === this.lastNotice) return;
    this.lastNotice = text;
    yield [{ pod: this.target.pod, container: this.target.container, time: null, text, notice: true }];
  }

  private async open({ previous, follow, tail }: Reading, signal: AbortSignal): Promise<IncomingMessage> {
    const { namespace, pod, container } = this.target;
    const cluster = this.cluster.until(signal);
    const path = await cluster.path({ ...POD, namespace, name: pod }, "log");
    const start = this.last ? { sinceTime: `${this.last.slice(0, 19)}Z` } : { tailLines: tail };
    return cluster.stream({ path, accept: "*/*", query: { container, timestamps: true, previous, follow, ...start } });
  }

  /** `sinceTime` is in whole seconds, so a read starts with lines that have been given. */
  private newLines(): (line: Stamped) => boolean {
    const given = this.last;
    let repeats = this.atLast;
    let caughtUp = given === undefined;
    return ({ time }) => {
      if (time === null) return true;
      // Standard output and error are stamped apart, so once past the old lines, an earlier time is no repeat.
      if (!caughtUp && given !== undefined && (time < given || (time === given && repeats-- > 0))) return false;
      caughtUp = true;
      if (time === this.last) this.atLast++;
      else if (time > (this.last ?? "")) [this.last, this.atLast] = [time, 1];
      return true;
    };
  }

  private lineOf({ time, text }: Stamped): LogLine[] {
    const { pod, container } = this.target;
    if (time === null && /^(unable to retrieve container logs|failed to try resolving symlinks)/.test(text)) {
      return [...this.notice("Its log is no longer on the node.")].flat();
    }
    // The kubelet says this to a follower when the container is removed.
    if (time === null && text.startsWith("rpc error: ")) return [];
    this.lastNotice = undefined;
    return [{ pod, container, time, text }];
  }
}
