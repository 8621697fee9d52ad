import type { LiveIndex } from "@/lib/live/live-index";
import type { Actor } from "@/lib/model/service";
import { delay } from "@/lib/model/waiting";
import { WorkQueue } from "@/lib/model/work-queue";
import { begin } from "@/lib/operations/begin";
import type { Context } from "@/lib/operations/context";

/** `settling`: it has only just started. `degraded`: it has failed, and some of its pods are ready all the same. */
export type Availability = "up" | "settling" | "starting" | "degraded" | "failed";

/** A controller learns of a ready pod after Offshoot does. Traefik reloads at most every 2 s. */
const SETTLE_MS = 2500;
/** A wake that has had a ready pod for this long may be waiting for an answer from its own address. */
const SELF_CALL_MS = 20_000;
const SEEN_MS = 5000;
const MOST_HELD = 1000;

/** Knows from memory whether each environment can answer, wakes those that sleep, and holds requests meanwhile. */
export class Waking {
  /** An environment that is up has no entry. */
  private readonly states = new Map<string, { availability: Availability | "partial"; since: number }>();
  private readonly askedBy = new Map<string, Actor>();
  private readonly queue: WorkQueue;
  private held = 0;

  constructor(
    private readonly context: Context & { index: LiveIndex },
    onError: (error: unknown, name: string) => void,
  ) {
    const { index, signal } = context;
    this.queue = new WorkQueue((name) => this.reconcile(name), { signal, workers: 8, onError });
    for (const { name } of index.heads()) this.observe(name);
    index.onChange((name) => this.observe(name));
  }

  availability(name: string): Availability {
    if (this.sleeps(name)) return "starting";
    const { availability = "up", since = 0 } = this.states.get(name) ?? {};
    if (availability === "partial") return "starting";
    return availability === "settling" && this.context.clock.now() - since > SETTLE_MS ? "up" : availability;
  }

  /** Whether it is starting, and could be waiting for its own pods or hooks to get through to those that are ready. */
  mayCallItself(name: string): boolean {
    const { index, clock } = this.context;
    const state = this.states.get(name);
    if (state?.availability !== "partial" || this.sleeps(name)) return false;
    return index.view(name)?.head.operations[0]?.type !== "wake" || clock.now() - state.since > SELF_CALL_MS;
  }

  /** Does nothing to one that is awake. The gate has admitted the visitor, so no role is asked for. */
  wake(name: string, visitor: Actor): void {
    if (!this.sleeps(name) || this.queue.has(name)) return;
    this.askedBy.set(name, visitor);
    this.queue.add(name);
  }

  /** Waits until the environment has started or failed, for at most `limitMs`. */
  async hold(name: string, limitMs: number): Promise<void> {
    const { index, signal } = this.context;
    if (this.held >= MOST_HELD) return;
    this.held++;
    const hasEnded = (): boolean => this.availability(name) !== "starting";
    await index.until(hasEnded, signal, limitMs - SETTLE_MS).catch(() => undefined);
    if (this.availability(name) === "settling") await delay(SETTLE_MS, signal);
    this.held--;
  }

  private sleeps(name: string): boolean {
    return this.context.index.view(name)?.head.intent === "sleeping";
  }

  private async reconcile(name: string): Promise<undefined> {
    const { index, signal } = this.context;
    const actor = this.askedBy.get(name);
    if (actor && this.sleeps(name)) {
      await begin({ ...this.context, actor }, { type: "wake", name, request: { reason: "Its address was opened" } });
      await index.until(() => !this.sleeps(name), signal, SEEN_MS);
      this.observe(name);
    }
    this.askedBy.delete(name);
  }

  private observe(name: string): void {
    const availability = this.judge(name);
    if (availability === "up") this.states.delete(name);
    else if (availability !== this.states.get(name)?.availability)
      this.states.set(name, { availability, since: this.context.clock.now() });
  }

  /** `partial` is `starting` with some pods ready. */
  private judge(name: string): Availability | "partial" {
    const { index } = this.context;
    const view = index.view(name);
    const state = view?.head.routes && index.state(name, { timeline: false });
    if (!state || state.status === "deleting" || state.status === "deleted") return "up";
    const before = this.states.get(name)?.availability;
    const wasStarting = before === "starting" || before === "partial";
    const isServing = view.podsError !== undefined || state.pods.some(({ ready }) => ready);
    if (view.head.intent === "sleeping") return "starting";
    if (state.status === "failed") return isServing ? "degraded" : "failed";
    if (state.status === "ready") return wasStarting || before === "settling" ? "settling" : "up";
    // During a redeploy the old pods answer. During a wake, a database that is ready says nothing of the rest.
    const [last] = state.operations;
    const isWaking = view.head.sleep !== undefined || (last?.type === "wake" && last.outcome === "running");
    return !isServing ? "starting" : isWaking || wasStarting ? "partial" : "up";
  }
}
