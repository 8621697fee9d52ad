import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/** However steadily requests keep coming, work starts after this long. */
const LONGEST_DELAY_MS = 5000;

interface Waiting<Item> {
  items: Item[];
  startAt: number;
  latest: number;
  done: Promise<void>;
}

/** Runs work for one key at a time, and makes one turn of all that is asked for before that turn starts. */
export class Turns<Item> {
  private readonly waiting = new Map<string, Waiting<Item>>();
  private readonly last = new Map<string, Promise<void>>();
  private readonly inTurn = pLimit(4);

  /** `work` must not reject. */
  constructor(private readonly work: (key: string, items: Item[]) => Promise<void>) {}

  /** The turn starts once nothing was asked for `quietMs`, and this resolves when it has ended. */
  ask(key: string, quietMs: number, ...items: Item[]): Promise<void> {
    const now = performance.now();
    const turn = this.waiting.get(key) ?? this.open(key, now);
    turn.items.push(...items);
    turn.startAt = Math.min(Math.max(turn.startAt, now + quietMs), turn.latest);
    return turn.done;
  }

  private open(key: string, now: number): Waiting<Item> {
    const done = Promise.resolve(this.last.get(key)).then(async () => {
      while (performance.now() < turn.startAt) await sleep(turn.startAt - performance.now(), undefined, { ref: false });
      await this.inTurn(() => {
        this.waiting.delete(key);
        return this.work(key, turn.items);
      });
      if (this.last.get(key) === done) this.last.delete(key);
    });
    const turn: Waiting<Item> = { items: [], startAt: now, latest: now + LONGEST_DELAY_MS, done };
    this.waiting.set(key, turn);
    this.last.set(key, done);
    return turn;
  }
}
