import { totalmem } from "node:os";
import { Unreadable } from "./limits";

const MiB = 2 ** 20;
/** What a step starts with. Few need more. */
const SMALL_BYTES = 256 * MiB;
const MOST_BYTES = 4096 * MiB;
/** Helm needs half of this to start. */
const LEAST_BYTES = 256 * MiB;
/** How long a step may keep a small share that another is waiting for. */
const TURN_MS = 3000;

/** A step's part of the memory. It must stay within `bytes`, and stop when `signal` aborts. */
export interface MemoryShare {
  bytes: number;
  signal: AbortSignal;
}

/** Thrown by a step that its share was too small for. */
export class OutOfMemory extends Error {}

export interface Waiter {
  signal?: AbortSignal;
  /** Is given each wait for a share, which is not the render's own time. */
  waiting?(wait: Promise<void>): Promise<void>;
}

/** Equal shares, given out in the order that they were asked for. */
class Lane {
  private readonly queue = new Set<() => void>();

  constructor(
    readonly bytes: number,
    private free: number,
  ) {}

  get waiting(): number {
    return this.queue.size;
  }

  async enter({ signal, waiting = (wait) => wait }: Waiter): Promise<void> {
    signal?.throwIfAborted();
    if (this.free > 0) return void this.free--;
    const turn = new Promise<void>((resolve, reject) => {
      const start = (): void => {
        signal?.removeEventListener("abort", cancel);
        resolve();
      };
      const cancel = (): void => {
        this.queue.delete(start);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", cancel, { once: true });
      this.queue.add(start);
    });
    await waiting(turn);
  }

  leave(): void {
    const [next] = this.queue;
    if (!next) return void this.free++;
    this.queue.delete(next);
    next();
  }
}

/**
 * Half of the memory is for renders. Half of that is small shares, and the rest is one large share. A step that outgrows a
 * small one, or keeps others waiting, starts again in the large one, so runaways wait only for each other.
 */
export class RenderMemory {
  private readonly small: Lane;
  private readonly large: Lane;
  /** Steps that were told to give up their small share, and still hold it. */
  private leaving = 0;

  constructor(
    available: number,
    private readonly turnMs: number = TURN_MS,
  ) {
    const half = Math.floor(Math.min(Math.max(available / 2, LEAST_BYTES), MOST_BYTES) / 2 / MiB) * MiB;
    const bytes = Math.min(SMALL_BYTES, half);
    this.small = new Lane(bytes, Math.floor(half / bytes));
    this.large = new Lane(half, 1);
  }

  /** `step` may be called twice. Throws `Unreadable` if the large share is too small as well. */
  async run<T>(waiter: Waiter, step: (share: MemoryShare) => Promise<T>): Promise<T> {
    const first = await this.runSmall(waiter, step);
    if (first) return first.result;
    await this.large.enter(waiter);
    try {
      return await step({ bytes: this.large.bytes, signal: waiter.signal ?? new AbortController().signal });
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
      throw new Unreadable({
        code: "too-large",
        message: `Rendering needs more than the limit of ${(this.large.bytes / MiB).toLocaleString("en")} MiB of memory.`,
        fix: "Look for a loop or a value that grows without end. The limit is a quarter of Offshoot's memory, up to 2 GiB.",
      });
    } finally {
      this.large.leave();
    }
  }

  private async runSmall<T>(
    waiter: Waiter,
    step: (share: MemoryShare) => Promise<T>,
  ): Promise<{ result: T } | undefined> {
    await this.small.enter(waiter);
    const turn = new AbortController();
    const look = (): void => {
      if (this.small.waiting <= this.leaving) return void (timer = setTimeout(look, this.turnMs / 20));
      this.leaving++;
      turn.abort();
    };
    let timer = setTimeout(look, this.turnMs);
    try {
      const signal = AbortSignal.any([turn.signal, ...(waiter.signal ? [waiter.signal] : [])]);
      return { result: await step({ bytes: this.small.bytes, signal }) };
    } catch (error) {
      if (error instanceof OutOfMemory || turn.signal.aborted) return undefined;
      throw error;
    } finally {
      clearTimeout(timer);
      if (turn.signal.aborted) this.leaving--;
      this.small.leave();
    }
  }
}

/** With no limit on the container, Node gives 0, nothing or a huge number, by its version. */
export const renderMemory = new RenderMemory(Math.min(process.constrainedMemory() || Infinity, totalmem()));
