import type { Logger } from "pino";
import { beginAny } from "@/lib/cleanup/begin";
import type { Context } from "@/lib/environments/context";
import type { Started } from "@/lib/environments/started";
import type { Command } from "@/lib/model/request";
import { loggable } from "./log";

/** A server's operations. Each is followed to its end, whether or not its caller stays. */
export class Operations {
  private readonly writing = new Set<Promise<unknown>>();

  constructor(private readonly log: Logger) {}

  begin(context: Context, command: Command): Promise<Started> {
    const beginning = beginAny(context, command);
    const written = beginning
      .then((started) => {
        void this.follow(started, context.signal);
        return started.until("applied");
      })
      // A refusal goes to the caller, and a later failure to the log.
      .catch(() => undefined)
      .finally(() => this.writing.delete(written));
    this.writing.add(written);
    return beginning;
  }

  /** Resolves once no operation is in the middle of its writes. */
  async written(): Promise<void> {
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
