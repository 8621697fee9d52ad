import { begin, type Started } from "@/lib/environments/begin";
import type { Context } from "@/lib/environments/context";
import type { Command, Result } from "@/lib/model/request";

interface Witness {
  started(started: Started): void;
  ended(result: Result): void;
  broke(started: Started, error: unknown): void;
}

/** A server's operations. Each is followed to its end, whether or not its caller stays. */
export class Operations {
  private readonly writing = new Set<Promise<unknown>>();

  constructor(private readonly witness?: Witness) {}

  begin(context: Context, command: Command): Promise<Started> {
    const beginning = begin(context, command);
    const written = beginning
      .then((started) => {
        this.witness?.started(started);
        started.until("ready").then(
          (result) => this.witness?.ended(result),
          (error: unknown) => this.witness?.broke(started, error),
        );
        return started.until("applied");
      })
      // A refusal goes to the caller, and a later failure to the witness.
      .catch(() => undefined)
      .finally(() => this.writing.delete(written));
    this.writing.add(written);
    return beginning;
  }

  /** Resolves once no operation is in the middle of its writes. */
  async written(): Promise<void> {
    while (this.writing.size > 0) await Promise.all(this.writing);
  }
}
