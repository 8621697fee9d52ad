import { OffshootError } from "@/lib/model/error";

const AT_ONCE = 8;
/** An operation that takes longer waits for something, such as a hook or a Git remote, and must not hold up the rest. */
const TURN_MS = 10_000;

interface Waiter {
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
export class FairQueue {
  /** The actor whose turn is next comes first. */
  private readonly waiting = new Map<string, Waiter[]>();
  private working = 0;
  private closed = false;

  /** Resolves with what ends the turn. */
  enter(actor: string, onWait: () => void): Promise<() => void> {
    return new Promise((admit, refuse) => {
      if (this.closed) return refuse(stopping());
      if (this.working >= AT_ONCE) onWait();
      this.waiting.set(actor, [...(this.waiting.get(actor) ?? []), { admit, refuse }]);
      this.admitNext();
    });
  }

  close(): void {
    this.closed = true;
    for (const waiter of [...this.waiting.values()].flat()) waiter.refuse(stopping());
    this.waiting.clear();
  }

  private admitNext(): void {
    const [next] = this.waiting;
    if (!next || this.working >= AT_ONCE) return;
    const [actor, [first, ...rest]] = next;
    this.waiting.delete(actor);
    if (rest.length > 0) this.waiting.set(actor, rest);

    this.working++;
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      this.working--;
      this.admitNext();
    };
    const timer = setTimeout(leave, TURN_MS).unref();
    first?.admit(leave);
  }
}
