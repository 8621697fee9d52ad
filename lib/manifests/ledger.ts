import type { Parsed } from "./yaml/parse";

/** What one environment's render has used, over all its files and all the times that its charts are rendered. */
export class RenderLedger {
  /** The tokens of each file that holds no manifests, such as a values file. One that is read again counts once. */
  readonly inputs = new Map<string, number>();
  inputTokens = 0;
  /** The manifests' documents as they were last read. A chart's next render mostly gives the same. */
  documents = new Map<string, Parsed>();
  private waited = 0;
  private waitingSince: number | undefined;

  /** Milliseconds, on a clock that stands still while the render waits for memory. */
  now(): number {
    return (this.waitingSince ?? performance.now()) - this.waited;
  }

  readonly waiting = async (wait: Promise<void>): Promise<void> => {
    if (this.waitingSince !== undefined) return wait;
    const since = (this.waitingSince = performance.now());
    await wait.finally(() => {
      this.waited += performance.now() - since;
      this.waitingSince = undefined;
    });
  };
}

/** What reading YAML needs of the render that it is for. */
export interface YamlContext {
  signal?: AbortSignal;
  ledger?: RenderLedger;
}
