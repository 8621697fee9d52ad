/** Callers that wait for a condition, which is tested at each `check`. */
export class Waiters {
  private readonly checks = new Set<() => void>();

  /** Gives false if `limitMs` pass first, and rejects if `signal` aborts. */
  until(condition: () => boolean, signal?: AbortSignal, limitMs?: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const end = (finish: () => void): void => {
        this.checks.delete(check);
        signal?.removeEventListener("abort", check);
        clearTimeout(timer);
        finish();
      };
      const check = (): void => {
        if (signal?.aborted) end(() => reject(signal.reason));
        else if (condition()) end(() => resolve(true));
      };
      const timer = limitMs === undefined ? undefined : setTimeout(() => end(() => resolve(false)), limitMs);
      this.checks.add(check);
      signal?.addEventListener("abort", check);
      check();
    });
  }

  check(): void {
    for (const check of this.checks) check();
  }
}
