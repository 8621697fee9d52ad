import type { Logger } from "pino";
import { beginAny } from "@/lib/controllers/begin";
import type { Context } from "@/lib/operations/context";
import type { Started } from "@/lib/operations/runner/started";
import type { Command } from "@/lib/model/request";
import type { Progress } from "@/lib/model/service";
import { FairQueue } from "./fair-queue";
import { loggable } from "./log";

/** A server's operations. Each is followed to its end, whether or not its caller stays. */
export class Operations {
  private readonly writing = new Set<Promise<unknown>>();

  private readonly queue = new FairQueue();

  constructor(private readonly log: Logger) {}

  begin(context: Context, command: Command): Promise<Started> {
    return this.run(context, (inTurn) => beginAny(inTurn, command));
  }

  /** Starts an operation when it is its turn. */
  run(context: Context, start: (context: Context) => Promise<Started>): Promise<Started> {
    let leave = (): void => undefined;
    const report = (progress: Progress): void => {
      // One that waits for its environment is no load.
      if (progress.type === "queued") leave();
      context.report(progress);
    };
    const beginning = this.queue
      .enter(context.actor.name, () => context.report({ type: "queued" }))
      .then((turn) => {
        leave = turn;
        return start({ ...context, report });
      });
    const written = beginning
      .then((started) => {
        void this.follow(started, context.signal);
        return started.until("applied");
      })
      // A refusal goes to the caller, and a later failure to the log.
      .catch(() => undefined)
      .finally(() => {
        leave();
        this.writing.delete(written);
      });
    this.writing.add(written);
    return beginning;
  }

  /** Refuses what has yet to start, and resolves once no operation is in the middle of its writes. */
  async drain(): Promise<void> {
    this.queue.close();
    while (this.writing.size > 0) await Promise.all(this.writing);
  }

  private async follow(started: Started, lifetime: AbortSignal): Promise<void> {
    const { id, type, environment, actor } = started.operation;
    const log = this.log.child({ operation: id, type, environment, actor });
    try {
      await started.until("ready");
    } catch (error) {
      if (!lifetime.aborted) log.error({ error: loggable(error) }, "An operation could not be followed");
    }
  }
}
