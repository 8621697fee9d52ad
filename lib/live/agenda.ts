import type { Clock } from "@/lib/model/service";

/** A rollout changes several objects within a few milliseconds, and one computation of its status covers them all. */
const COALESCE_MS = 30;
/** Requests are answered between slices, however many environments have changed. */
const SLICE_MS = 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A queue of the environments whose status is to be computed again, at once or at a given time. */
export class Agenda {
  private readonly due = new Set<string>();
  private readonly later = new Map<string, NodeJS.Timeout>();
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly look: (name: string) => void,
    private readonly afterSlice: () => void,
  ) {}

  has(name: string): boolean {
    return this.due.has(name);
  }

  add(name: string): void {
    if (this.stopped) return;
    this.due.add(name);
    this.timer ??= setTimeout(() => this.work(), COALESCE_MS);
  }

  /** Replaces the time that was set before. `Infinity` is never. */
  addAt(name: string, time: number): void {
    clearTimeout(this.later.get(name));
    this.later.delete(name);
    if (time === Infinity || this.stopped) return;
    const delay = Math.min(Math.max(time - this.clock.now(), 50), LONGEST_TIMER_MS);
    this.later.set(
      name,
      setTimeout(() => this.add(name), delay),
    );
  }

  /** Does a slice of what is due, now. */
  work(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.due.size === 0) return;
    const end = performance.now() + SLICE_MS;
    for (const name of this.due) {
      this.due.delete(name);
      this.look(name);
      if (performance.now() > end) break;
    }
    if (this.due.size > 0) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.work(), 0);
    }
    this.afterSlice();
  }

  stop(): void {
    this.stopped = true;
    this.due.clear();
    for (const timer of [this.timer, ...this.later.values()]) clearTimeout(timer);
  }
}
