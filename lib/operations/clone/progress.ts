import type { Operation, Step } from "@/lib/model/operation";
import type { Context } from "@/lib/operations/context";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeOperation } from "@/lib/operations/runner/record";

const EVERY_MS = 1000;

/** Steps that are stored as they go, at most once a second, so that a page shows how far a long copy is. */
export class StoredSteps {
  private pending: Omit<Step, "milliseconds"> | undefined;
  private storing: Promise<void> = Promise.resolve();
  private said = "";
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly journal: Journal,
    public operation: Operation,
  ) {}

  say(name: Step["name"], detail: string): void {
    if (detail === this.said) return;
    this.said = detail;
    this.pending = { name, state: "running", detail };
    this.timer ??= setTimeout(() => void this.flush(), EVERY_MS);
  }

  /** Once this resolves no write is on its way, so none can land over the operation's outcome. */
  flush(step: Omit<Step, "milliseconds"> | undefined = this.pending): Promise<void> {
    clearTimeout(this.timer);
    this.timer = this.pending = undefined;
    if (!step) return this.storing;
    this.journal.note(step.name, step.state, step.detail);
    const store = (): Promise<void> => storeOperation(this.context, this.journal.advance(this.operation, "running"));
    return (this.storing = this.storing.then(store).catch(() => undefined));
  }
}
