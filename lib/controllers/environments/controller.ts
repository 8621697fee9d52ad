import type { Braked } from "@/lib/controllers/brake";
import type { Context } from "@/lib/operations/context";
import { Remediation } from "@/lib/operations/deploy/remediation";
import { watchBrake } from "@/lib/live/brake-cache";
import type { LiveIndex } from "@/lib/live/live-index";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import type { PassItem } from "@/lib/model/expiry";
import { KEPT_OBJECT } from "@/lib/model/plan";
import { mapInSlices } from "@/lib/model/time-slice";
import { WorkQueue } from "@/lib/model/work-queue";
import type { Settings } from "@/lib/config/config";
import type { RecordHead } from "@/lib/store/record";
import { lossOf } from "@/lib/controllers/control-namespace";
import { decide, type EnvironmentDecision } from "./decision";
import { brakeExpiries } from "./expiry-brake";
import { perform } from "./perform";
import { warnOwners } from "./warn";

export const RESYNC_MS = 3000;
/** The key of all warnings, which share a message. No environment has this name. */
const WARNINGS = "(warnings)";

/** Each action has a back-off of its own, so a more urgent one does not wait for one that keeps failing. */
function keyOf({ observed: { head }, action }: EnvironmentDecision): string {
  return action.type === "warn" ? WARNINGS : `${head.name} ${action.type} ${head.operations[0]?.id}`;
}

/** What was skipped for a problem waits for a person, so it backs off like what has failed. */
function throwProblems(items: (PassItem | undefined)[]): void {
  const [problem] = items.flatMap((item) => item?.problems ?? []);
  if (problem) throw new OffshootError({ class: "conflict", ...problem });
}

/**
 * Does what `nextAction` says for every environment, until the context's signal aborts. It keeps nothing that a restart
 * would lose, and any number of servers may run it.
 */
export class EnvironmentController {
  private readonly queue: WorkQueue;
  private braked: Braked = { cleared: new Map(), brake: null };
  private readonly watchedBrake: ReturnType<typeof watchBrake>;
  /** When each record's next action is due. That holds until it changes, or what the rules come from does. */
  private dueAt = new WeakMap<RecordHead, number>();
  private rulesFrom: { minute: number; settings: Settings } | undefined;

  constructor(
    private readonly context: Context,
    private readonly index: LiveIndex,
    onError: (error: unknown, facts?: object) => void,
  ) {
    this.queue = new WorkQueue((key: string) => this.reconcile(key), {
      signal: context.signal,
      workers: 8,
      slowMs: 10_000,
      onError(error, key) {
        const [environment, action] = key.split(" ");
        // The environment's own page says what keeps it.
        if (toOffshootError(error).code !== KEPT_OBJECT) onError(error, { environment, action });
      },
    });
    this.watchedBrake = watchBrake(context.cluster, context.store);
    const remediation = new Remediation(context, onError);
    const changed = (name: string): void => {
      const view = index.view(name);
      if (view && !index.error) void remediation.apply(view);
      this.enqueue(name);
    };
    context.signal.addEventListener("abort", index.onChange(changed));
    for (const { name } of index.heads()) changed(name);
  }

  /** Finds what time alone has made due, after the brake has seen all that has expired. Gives how many it stops. */
  async resync(): Promise<number> {
    const heads = this.index.heads();
    try {
      this.braked = await brakeExpiries(this.context, heads, false, this.watchedBrake());
    } finally {
      await mapInSlices(this.mayBeDue(heads), ({ name }) => this.enqueue(name));
      // A sleep that keeps failing comes first in `nextAction`, and must not keep its owner from being warned.
      if (!this.queue.has(WARNINGS)) this.queue.add(WARNINGS);
    }
    return this.braked.brake?.items.length ?? 0;
  }

  /** Most have nothing due for days. A sleep's timetable moves on with the minute, so all are decided on that often. */
  private mayBeDue(heads: RecordHead[]): RecordHead[] {
    const { settings } = this.context.projects;
    const now = this.context.clock.now();
    const minute = Math.floor(now / 60_000);
    if (minute !== this.rulesFrom?.minute || settings !== this.rulesFrom.settings) this.dueAt = new WeakMap();
    this.rulesFrom = { minute, settings };
    return heads.filter((head) => (this.dueAt.get(head) ?? now) - now <= RESYNC_MS);
  }

  private decide(name: string): EnvironmentDecision | undefined {
    const { context, index } = this;
    const view = index.view(name);
    // While the cluster is away the index is out of date.
    if (!view || index.error) return undefined;
    const observed = {
      head: view.head,
      interrupted: view.interrupted,
      awaitsChecks: view.assessment?.awaitsChecks,
      // Computing it costs more than all the rules, and few of them get as far as asking.
      get status() {
        return index.state(name, { timeline: false })?.status;
      },
    };
    const decision = decide(context, observed, { supervising: true });
    return decision.action.type === "expire" && lossOf(context) ? undefined : decision;
  }

  /** A key that is in the queue keeps its time, so a change does not cut a back-off short. */
  private enqueue(name: string): void {
    const decision = this.decide(name);
    const head = this.index.view(name)?.head;
    if (head) this.dueAt.set(head, decision?.action.at ?? 0);
    const dueInMs = (decision?.action.at ?? Infinity) - this.context.clock.now();
    if (!decision || dueInMs > RESYNC_MS || this.queue.has(keyOf(decision))) return;
    this.queue.add(keyOf(decision), Math.max(dueInMs, decision.action.delayMs ?? 0));
  }

  private async reconcile(key: string): Promise<number | undefined> {
    const { context, index } = this;
    if (key === WARNINGS) return void throwProblems(index.error ? [] : await warnOwners(context, index.heads()));
    const decision = this.decide(key.split(" ")[0] ?? key);
    if (!decision || keyOf(decision) !== key || decision.action.at > context.clock.now()) return undefined;
    throwProblems([await perform(context, decision, this.braked)]);
    return decision.action.delayMs;
  }
}
