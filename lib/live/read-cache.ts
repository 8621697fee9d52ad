import { OffshootError, toOffshootError } from "@/lib/model/error";
import type { Clock } from "@/lib/model/service";

export interface CachedRead<T> {
  /** The last value that was read, which outlasts a later error. */
  value?: T;
  error?: OffshootError;
  at: number;
}

export interface ReadOptions {
  clock: Clock;
  /** Queues a read. */
  schedule(read: () => Promise<void>): void;
  answered(): void;
}

const RETRY_MS = 5000;
const ANSWER_MS = 15_000;

function inTime<T>(reading: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const message = "The cluster did not answer in time.";
    const fix = "Try again. If it lasts, check the API server.";
    const late = (): void => reject(new OffshootError({ class: "unavailable", code: "cluster-error", message, fix }));
    const timer = setTimeout(late, ANSWER_MS).unref();
    reading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** For one computation of an environment's state: whether a read is outstanding, and when a cached one expires. */
export class ReadRound {
  open = false;
  dueAt = Infinity;

  constructor(readonly asking: ReadOptions) {}
}

/** Reads that no watch delivers. Asking never waits: it gives what is known, and starts a read if that is too old. */
export class ReadCache<T> {
  /** Each environment has several caches, and most are never asked. */
  private slots: Map<string, { answer?: CachedRead<T>; reading: boolean }> | undefined;

  ask(round: ReadRound, key: string, maxAgeMs: number, read: () => Promise<T>): CachedRead<T> | undefined {
    const { clock, schedule, answered } = round.asking;
    this.slots ??= new Map();
    const slot = this.slots.get(key) ?? { reading: false };
    this.slots.delete(key);
    this.slots.set(key, slot);
    const { answer } = slot;
    const dueAt = answer ? answer.at + (answer.error ? RETRY_MS : maxAgeMs) : 0;
    if (!answer) round.open = true;
    if (dueAt > clock.now()) {
      round.dueAt = Math.min(round.dueAt, dueAt);
    } else if (!slot.reading) {
      slot.reading = true;
      schedule(async () => {
        if (this.slots?.get(key) !== slot) return;
        const result = await inTime(read()).then(
          (value) => ({ value }),
          (error: unknown) => ({ value: answer?.value, error: toOffshootError(error) }),
        );
        slot.answer = { ...result, at: clock.now() };
        slot.reading = false;
        answered();
      });
    }
    return answer;
  }

  values(): Map<string, T> {
    const values = new Map<string, T>();
    for (const [key, { answer }] of this.slots ?? []) if (answer?.value !== undefined) values.set(key, answer.value);
    return values;
  }

  /** Forgets what has gone unasked the longest. */
  keepAtMost(most: number): void {
    if (!this.slots) return;
    for (const key of this.slots.keys()) if (this.slots.size > most) this.slots.delete(key);
  }

  keepOnly(keys: readonly string[]): void {
    if (!this.slots || keys.length === 0) return void (this.slots = undefined);
    for (const key of this.slots.keys()) if (!keys.includes(key)) this.slots.delete(key);
  }
}
