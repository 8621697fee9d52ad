/** Work that is done when somebody needs its result, and at most one part in this many of the time. */
const REST = 10;

/** Work that many ask for and one does. A failure is kept, and not thrown. */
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
