import { randomUUID } from "node:crypto";
import { componentsOf, hasComponents, type ProjectComponent } from "@/lib/config/components";
import { allComponents } from "@/lib/model/component-commits";
import { forEachCluster, isOneOfSeveral } from "@/lib/operations/clusters";
import type { Context, Watched } from "@/lib/operations/context";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { timestamp } from "@/lib/model/service";
import { WorkQueue } from "@/lib/model/work-queue";
import { environmentName } from "@/lib/sources/names";
import type { RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { installationOf } from "./environments";
import { InboxWriter } from "./inbox";
import { forgesOf, type ProjectForge } from "./project-forge";
import { reconcileBranch, type BranchResult } from "./reconcile";
import { Reporter } from "./reporter";
import { forgetFinished, ProjectResync } from "./resync";

/**
 * A delivery is acted on at once. Those that come during a deploy, or that may end an environment, wait for their burst
 * to end: for a gap this long, and no longer than `longestMs`.
 */
const BURST = { gapMs: 1000, longestMs: 5000 };

/** Environments take the commits of a fallback or an override this far apart. */
const GRADUAL_GAP_MS = 1000;

const SLOW_MS = 3000;

const gravestFirst: BranchResult["outcome"][] = ["failed", "torn-down", "deployed", "pending", "ignored"];

/** Keeps one project's environments in step with their branches. Several servers may do so at once. */
export class BranchController {
  readonly inbox: InboxWriter;
  /** One for each repository. `forge` is the first, the source's. */
  readonly forges: ProjectForge[];
  private readonly queue: WorkQueue;
  private readonly timer: WorkQueue;
  private readonly resync: ProjectResync;
  /** In the order of `forges`. */
  private readonly reporters: Reporter[];
  /** When the next branch with gradual work may have its turn. */
  private nextTurnAt = 0;
  /** By branch: the items of the inbox that wait for its next reconcile. */
  private readonly bursts = new Map<
    string,
    { deliveries: string[]; firstAt: number; lastAt: number; waits: boolean }
  >();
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
    this.queue = new WorkQueue((key: string) => this.reconcile(key), {
      signal: context.signal,
      workers: 4,
      onError,
      // A branch in a cluster that has fallen silent must not keep the others from their turn.
      get slowMs() {
        return isOneOfSeveral(context) ? SLOW_MS : undefined;
      },
    });
    this.resync = new ProjectResync(context, forge);
    this.forges = forgesOf(forge.project, context.clock);
    this.reporters = this.forges.map((each) => new Reporter(context, each, onError));
    const poll = async (): Promise<number> => {
      if (!context.index?.error) await forge.attempt("timer", () => this.poll());
      return parseDuration(forge.config.poll);
    };
    this.timer = new WorkQueue(poll, { signal });
    this.timer.add("");
    forEachCluster(context, signal, (member, end) => this.follow(member, end));
  }

  /** What was pushed while one of several clusters was away is made up for as soon as it is back. */
  private follow(member: Watched, signal: AbortSignal): void {
    const { index } = member;
    for (const { name, operations } of this.resync.heads())
      if (!this.seen.has(name)) this.seen.set(name, { operation: operations[0]?.id });
    const catchUp = (): void => void (isOneOfSeveral(member) && !index.error && this.timer.add(""));
    const stops = [index.onChange((name) => this.changed(name)), index.observe({ connection: catchUp })];
    signal.addEventListener("abort", () => stops.forEach((stop) => stop()));
    catchUp();
  }

  /** Asks for a reconcile of a branch, whose result goes into these items of the inbox. */
  hint(branch: string, deliveries: string[], mayEnd: boolean): void {
    const now = performance.now();
    const { deliveries: earlier = [], firstAt = now, waits } = this.bursts.get(branch) ?? {};
    this.bursts.set(branch, { deliveries: [...earlier, ...deliveries], firstAt, lastAt: now, waits: waits || mayEnd });
    this.queue.add(branch);
    if (this.isFollowedByOthers(branch)) this.timer.add("", BURST.gapMs);
  }

  /** Whether other branches' environments may run it, as a fallback or an override. The timer finds those. */
  private isFollowedByOthers(branch: string): boolean {
    const { project } = this.forge;
    const isFallback = ({ repository, fallback }: ProjectComponent): boolean =>
      [fallback, this.context.projects.git(repository).lastDefaultBranch].includes(branch);
    const isOverride = (head: RecordHead): boolean =>
      allComponents(head).some((each) => each.origin === "override" && each.branch === branch);
    return hasComponents(project) && (componentsOf(project).some(isFallback) || this.resync.heads().some(isOverride));
  }

  private addGradually(branch: string): void {
    if (this.queue.has(branch)) return;
    const now = performance.now();
    const turnAt = Math.max(now, this.nextTurnAt);
    this.nextTurnAt = turnAt + GRADUAL_GAP_MS;
    this.queue.add(branch, turnAt - now);
  }

  private report(branch: string): void {
    for (const reporter of this.reporters) reporter.changed(branch);
  }

  private async poll(): Promise<void> {
    const { due, idle, removals } = await this.resync.run();
    for (const { facts, steps, work } of due) {
      if (work === "gradually") this.addGradually(facts.note.branch);
      else if (steps.some(({ environment }) => removals.get(environment) !== false)) this.queue.add(facts.note.branch);
    }
    for (const { facts, notes } of idle) {
      const { pending } = facts.note;
      const unsent = (facts.repositories ?? [facts]).filter(({ note }, index) =>
        this.reporters[index]?.catchUp({ ...note, pending }),
      );
      if (unsent.length === 0) await forgetFinished(this.context, this.forges, facts, notes);
    }
  }

  /** A deploy by hand or the end of a hold calls for a reconcile, and every change that a request shows for a report. */
  private changed(name: string): void {
    const { actor } = this.context;
    const { index } = installationOf(this.context, name);
    const head = index?.view(name)?.head;
    if (!head) return void this.seen.delete(name);
    if (head.project !== this.forge.project.name || !head.branch) return;
    const { status, commit, url, cause, pending, request, tests } = index?.state(name) ?? {};
    const [operation] = head.operations;
    const held = `${head.hold?.until ?? ""}${head.pin?.since ?? ""}`;
    const shown = JSON.stringify([status, commit, url, cause, pending, request, tests, head.components]);
    const before = this.seen.get(name);
    this.seen.set(name, { operation: operation?.id, held, shown });
    const isByHand = operation?.id !== before?.operation && operation?.actor !== actor.name;
    if (isByHand || (before?.held && held !== before.held)) this.queue.add(head.branch);
    if (shown !== before?.shown && request) this.report(head.branch);
  }

  private async reconcile(branch: string): Promise<number | undefined> {
    const { context, forge } = this;
    const { deliveries = [], firstAt = -Infinity, lastAt = -Infinity, waits } = this.bursts.get(branch) ?? {};
    const burstEndsInMs = Math.min(lastAt + BURST.gapMs, firstAt + BURST.longestMs) - performance.now();
    if (waits && burstEndsInMs > 0) return burstEndsInMs;
    this.bursts.delete(branch);
    const results = await withLease(context, `${environmentName(forge.project, branch)}.sync`, (held) =>
      reconcileBranch(held, forge, branch, deliveries.length > 0, (name) => this.resync.mayRemove(name)),
    ).catch((error: unknown): BranchResult[] => [
      { outcome: "failed", environment: null, detail: toOffshootError(error).message, news: true },
    ]);
    if (context.signal.aborted) return undefined;
    const next = this.bursts.get(branch);
    if (next && results.some(({ outcome }) => outcome === "deployed")) next.waits = true;
    this.report(branch);
    await this.tellInbox(branch, deliveries, results);
    return undefined;
  }

  private async tellInbox(branch: string, deliveries: string[], results: BranchResult[]): Promise<void> {
    const told = results
      .filter(({ news }) => deliveries.length > 0 || news)
      .sort((a, b) => gravestFirst.indexOf(a.outcome) - gravestFirst.indexOf(b.outcome));
    const followed = deliveries.length > 0 && this.isFollowedByOthers(branch);
    const others = followed ? ["Environments of other branches that run this one are updated in turn."] : [];
    const detail = [...new Set(told.map((each) => each.detail)), ...others].join(" ");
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
