import { setMaxListeners } from "node:events";
import type { Context } from "@/lib/operations/context";
import type { Progress } from "@/lib/model/service";
import { abandonable } from "@/lib/model/waiting";
import { isWriting } from "@/lib/model/writing";
import { Snapshot } from "@/lib/store/memory";
import { isLive, type RecordHead } from "@/lib/store/record";
import type { Revision } from "@/lib/store/revision";
import type { StagedRevision } from "@/lib/store/revisions";

/** Stores a revision while its plan is still being made, and says whether all of it is stored. A refusal takes it back. */
export type RevisionStager = (revision: Revision) => Promise<boolean>;

/** No operation changes the objects of such an environment without writing its record first. */
function isAtRest(record: RecordHead | undefined): boolean {
  return record !== undefined && isLive(record) && !record.copying && !record.operations.some(isWriting);
}

/**
 * Makes a plan from the record and revision that this process remembers, while their Lease is still being taken. The
 * plan stands if the Lease was free and both are unchanged under it, since no operation can then have come in between.
 * Otherwise it is made again. Live objects are always read from the cluster.
 */
export class Speculation<Value> {
  private readonly refuted = new AbortController();
  private hold: (locked: Context) => void = () => undefined;
  private readonly held = new Promise<Context>((resolve) => (this.hold = resolve));
  private readonly snapshot: Snapshot;
  private readonly first: Promise<Value> | undefined;
  /** One who turns out to wait for the Lease must not hear of a plan under way. */
  private unreported: Progress[] | undefined = [];
  private staged: Promise<StagedRevision>[] = [];

  constructor(
    context: Context,
    private readonly name: string,
    private readonly plan: (context: Context, stage: RevisionStager) => Promise<Value>,
  ) {
    const source = this.held.then(({ cluster }) => cluster);
    this.snapshot = new Snapshot(context.store.memory, source, this.refuted);
    if (!isAtRest(context.store.within(this.snapshot).guess(name))) {
      this.abandon();
      return;
    }
    const signal = AbortSignal.any([context.signal, this.refuted.signal]);
    setMaxListeners(0, signal);
    const report = (progress: Progress): void => {
      if (this.unreported) this.unreported.push(progress);
      else if (!this.refuted.signal.aborted) context.report(progress);
    };
    const [cluster, store] = [context.cluster.until(signal), context.store.until(signal)];
    this.first = this.attempt({ ...context, cluster, store, signal, report });
    this.first.catch(() => undefined);
  }

  /** For when the Lease is somebody else's, or cannot be had. */
  abandon(): void {
    this.refuted.abort();
  }

  /** Gives the plan or its refusal. A preview, which takes no Lease, passes its own context. */
  async confirm(locked: Context): Promise<Value> {
    const { first, refuted, unreported = [] } = this;
    this.hold(locked);
    this.unreported = undefined;
    try {
      if (first && !refuted.signal.aborted) {
        for (const progress of unreported) locked.report(progress);
        await abandonable(abandonable(first, refuted.signal), locked.signal).catch(() => undefined);
        await this.snapshot.checked();
        if (locked.signal.aborted) this.abandon();
        if (!refuted.signal.aborted) return await first;
        await this.unstage();
      }
      locked.signal.throwIfAborted();
      return await this.attempt(locked);
    } catch (error) {
      await this.unstage();
      throw error;
    }
  }

  private attempt(context: Context): Promise<Value> {
    const { staged } = this;
    return this.plan({ ...context, store: context.store.within(this.snapshot) }, async (revision) => {
      const { store } = await this.held;
      if (context.signal.aborted || staged !== this.staged) return false;
      const staging = store.revisions.stage(this.name, revision);
      staged.push(staging);
      return (await staging).isWhole;
    });
  }

  /** Deletes what an attempt has staged, and keeps it from staging more. */
  private async unstage(): Promise<void> {
    const { staged } = this;
    this.staged = [];
    await Promise.allSettled(staged.map(async (staging) => (await staging).discard()));
  }
}
