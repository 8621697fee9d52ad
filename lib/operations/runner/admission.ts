import { OffshootError } from "@/lib/model/error";
import { WorkQueue } from "@/lib/model/work-queue";

const AT_ONCE = 8;
/** An operation that takes longer waits for something, such as a hook or a Git remote, and must not hold up the rest. */
const SLOW_MS = 10_000;

interface Waiter {
  actor: string;
  admit(leave: () => void): void;
  refuse(error: unknown): void;
}

function stopping(): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "server-unavailable",
    message: "The Offshoot server is stopping, and this operation had not started.",
    fix: "Try again in a moment.",
  });
}

/** Lets a few operations work at a time. Actors take turns, so one's 50 launches do not keep another's single one waiting. */
export class OperationAdmission {
  private readonly queue = new WorkQueue<Waiter>(({ admit }) => new Promise((done) => admit(() => done(undefined))), {
    workers: AT_ONCE,
    slowMs: SLOW_MS,
    groupOf: ({ actor }) => actor,
  });
  private closed = false;

  /** Resolves with the function that frees the operation's place. */
  enter(actor: string, onWait: () => void): Promise<() => void> {
    return new Promise((admit, refuse) => {
      if (this.closed) return refuse(stopping());
      if (this.queue.saturated) onWait();
      this.queue.add({ actor, admit, refuse });
    });
  }

  close(): void {
    this.closed = true;
    for (const { refuse } of this.queue.clear()) refuse(stopping());
  }
}
