/** A task waits this many times as long as its last run took, before it runs again. */
const REST = 10;

/** Runs on demand, once for all concurrent callers. A failure is kept in `error`, and not thrown. */
export class ThrottledTask {
  error: unknown;
  private running: Promise<void> | undefined;
  private endedAt = -Infinity;
  private tookMs = 0;

  constructor(private readonly work: () => Promise<void>) {}

  get ageMs(): number {
    return performance.now() - this.endedAt;
  }

  /** With 0 it always runs, and sees all that happened before the call. */
  async ifOlderThan(milliseconds: number): Promise<void> {
    if (milliseconds === 0) await this.running;
    const due = milliseconds === 0 || this.ageMs > Math.max(milliseconds, this.tookMs * REST);
    if (due) this.running ??= this.run();
    await this.running;
  }

  private async run(): Promise<void> {
    const startedAt = performance.now();
    this.error = await this.work().catch((error: unknown) => error);
    this.endedAt = performance.now();
    this.tookMs = this.endedAt - startedAt;
    this.running = undefined;
  }
}
