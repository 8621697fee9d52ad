import { randomUUID } from "node:crypto";
import type { Context } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { timestamp } from "@/lib/model/service";
import { repeat, WorkQueue } from "@/lib/model/work-queue";
import { environmentName } from "@/lib/sources/names";
import { withLease } from "@/lib/store/with-lease";
import { InboxWriter } from "./inbox";
import type { ProjectForge } from "./project-forge";
import { reconcileBranch, type BranchResult } from "./reconcile";
import { Reporter } from "./reporter";
import { forgetFinished, ProjectResync } from "./resync";

/** Deliveries this close together are one burst, which is waited for no longer than `longestMs`. */
const BURST = { gapMs: 1000, longestMs: 5000 };

const gravestFirst: BranchResult["outcome"][] = ["failed", "torn-down", "deployed", "pending", "ignored"];

/** Keeps one project's environments in step with their branches. Several servers may do so at once. */
export class BranchController {
  readonly inbox: InboxWriter;
  private readonly queue: WorkQueue;
  private readonly resync: ProjectResync;
  private readonly reporter: Reporter;
  /** By branch: the items of the inbox that wait for its next reconcile. */
  private readonly bursts = new Map<string, { deliveries: string[]; firstAt: number; lastAt: number }>();
  /** By branch, so that a failure that the timer meets again and again is listed once. */
  private readonly failures = new Map<string, string>();
  /** By environment: its newest operation, its hold and pin, and what its request shows, as last seen. */
  private readonly seen = new Map<string, { operation?: string; held?: string; shown?: string }>();

  /** When `signal` aborts it looks for no more work. What was asked for lasts as long as the context. */
  constructor(
    readonly context: Context,
    readonly forge: ProjectForge,
    signal: AbortSignal,
    readonly onError: (error: unknown) => void,
  ) {
    this.inbox = new InboxWriter(context, forge.project.name);
    this.queue = new WorkQueue((key: string) => this.reconcile(key), { signal: context.signal, workers: 4, onError });
    this.resync = new ProjectResync(context, forge);
    this.reporter = new Reporter(context, forge, onError);
    for (const { name, operations } of this.resync.heads()) this.seen.set(name, { operation: operations[0]?.id });
    const stopListening = context.index?.onChange((name) => this.changed(name));
    signal.addEventListener("abort", () => stopListening?.());
    const poll = async (): Promise<number> => {
      if (!context.index?.error) await forge.attempt("timer", () => this.poll());
      return parseDuration(forge.config.poll);
    };
    repeat(poll, { signal });
  }

  /** Asks for a reconcile of a branch, whose result goes into these items of the inbox. */
  hint(branch: string, ...deliveries: string[]): void {
    const now = performance.now();
    const { deliveries: earlier = [], firstAt = now } = this.bursts.get(branch) ?? {};
    this.bursts.set(branch, { deliveries: [...earlier, ...deliveries], firstAt, lastAt: now });
    this.queue.add(branch);
  }

  private async poll(): Promise<void> {
    const { due, idle, removals } = await this.resync.run();
    for (const { facts, steps } of due) {
      if (steps.some(({ environment }) => removals.get(environment) !== false)) this.queue.add(facts.note.branch);
    }
    for (const { facts } of idle) if (!this.reporter.catchUp(facts.note)) await forgetFinished(this.context, facts);
  }

  /** A deploy by hand or the end of a hold calls for a reconcile, and every change that a request shows for a report. */
  private changed(name: string): void {
    const { index, actor } = this.context;
    const head = index?.view(name)?.head;
    if (!head) return void this.seen.delete(name);
    if (head.project !== this.forge.project.name || !head.branch) return;
    const { status, commit, url, cause, pending, request, tests } = index?.state(name) ?? {};
    const [operation] = head.operations;
    const held = `${head.hold?.until ?? ""}${head.pin?.since ?? ""}`;
    const shown = JSON.stringify([status, commit, url, cause, pending, request, tests]);
    const before = this.seen.get(name);
    this.seen.set(name, { operation: operation?.id, held, shown });
    const isByHand = operation?.id !== before?.operation && operation?.actor !== actor.name;
    if (isByHand || (before?.held && held !== before.held)) this.queue.add(head.branch);
    if (shown !== before?.shown && request) this.reporter.changed(head.branch);
  }

  private async reconcile(branch: string): Promise<number | undefined> {
    const { context, forge } = this;
    const { deliveries = [], firstAt = -Infinity, lastAt = -Infinity } = this.bursts.get(branch) ?? {};
    const burstEndsInMs = Math.min(lastAt + BURST.gapMs, firstAt + BURST.longestMs) - performance.now();
    if (burstEndsInMs > 0) return burstEndsInMs;
    this.bursts.delete(branch);
    const results = await withLease(context, `${environmentName(forge.project, branch)}.sync`, (held) =>
      reconcileBranch(held, forge, branch, deliveries.length > 0, (name) => this.resync.mayRemove(name)),
    ).catch((error: unknown): BranchResult[] => [
      { outcome: "failed", environment: null, detail: toOffshootError(error).message, news: true },
    ]);
    if (context.signal.aborted) return undefined;
    this.reporter.changed(branch);
    await this.tellInbox(branch, deliveries, results);
    return undefined;
  }

  private async tellInbox(branch: string, deliveries: string[], results: BranchResult[]): Promise<void> {
    const told = results
      .filter(({ news }) => deliveries.length > 0 || news)
      .sort((a, b) => gravestFirst.indexOf(a.outcome) - gravestFirst.indexOf(b.outcome));
    const detail = [...new Set(told.map((each) => each.detail))].join(" ");
    const repeated = this.failures.get(branch) === detail;
    if (told[0]?.outcome === "failed") this.failures.set(branch, detail);
    else this.failures.delete(branch);
    if (!told[0]) return;
    const result = { outcome: told[0].outcome, environment: told[0].environment, detail };
    if (deliveries.length > 0) return this.inbox.settle(deliveries, result);
    if (repeated) return;
    const item = { id: randomUUID(), time: timestamp(this.context.clock), project: this.forge.project.name, branch };
    await this.inbox.add({ ...result, ...item, source: "timer", event: "Compared with the remote", repeats: 0 });
  }
}
