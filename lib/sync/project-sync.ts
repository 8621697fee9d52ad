import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { contextFor, type Context } from "@/lib/environments/context";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { environmentName } from "@/lib/projects/names";
import { branchNotes } from "@/lib/store/branch-note";
import type { RecordHead } from "@/lib/store/record";
import { InboxWriter } from "./inbox";
import { MassRemoval } from "./mass-removal";
import { forgetFinished } from "./pass";
import { reconcile, type Done, type Worker } from "./reconcile";
import { newsOf, report } from "./report";
import { Turns } from "./turns";

/** Deliveries that follow each other within this time are one burst. */
const BURST_MS = 1000;
/** An environment passes through several states in a moment, and the forge is told the last. */
const SETTLE_MS = 500;

const gravestFirst: Done["outcome"][] = ["failed", "torn-down", "deployed", "pending", "ignored"];

/** Keeps one project's environments in step, until the context's signal aborts. Several servers may do so at once. */
export class ProjectSync {
  readonly inbox: InboxWriter;
  private readonly removal: MassRemoval;
  private readonly looks = new Turns<string>((branch, deliveries) => this.look(branch, deliveries).catch(this.onError));
  private readonly reports = new Turns<never>((branch) => this.report(branch));
  /** By branch, so that a failure that the timer meets again and again is listed once. */
  private readonly failures = new Map<string, string>();
  /** By environment: what was last seen of it. */
  private readonly seen = new Map<string, { deploy: string; shown: string; kept?: string }>();

  constructor(
    readonly worker: Worker,
    readonly onError: (error: unknown) => void,
  ) {
    this.inbox = new InboxWriter(worker.context, worker.forge.project.name);
    this.removal = new MassRemoval(worker.context, worker.forge, () => this.heads());
  }

  async start(): Promise<void> {
    const { context, forge } = this.worker;
    const { index, signal } = context;
    for (const head of this.heads()) this.seen.set(head.name, { deploy: head.operations[0]?.id ?? "", shown: "" });
    if (index)
      signal.addEventListener(
        "abort",
        index.onChange((name) => this.changed(name)),
      );
    while (!signal.aborted) {
      await forge.attempt("timer", () => this.pass());
      await sleep(parseDuration(forge.config.poll), undefined, { signal }).catch(() => undefined);
    }
  }

  /** Asks for a look at a branch, whose result goes into these items of the inbox. */
  hint(branch: string, ...deliveries: string[]): void {
    void this.looks.ask(branch, BURST_MS, ...deliveries);
  }

  private heads(branch?: string): RecordHead[] {
    const { context, forge } = this.worker;
    return (context.index?.heads() ?? []).filter(
      (head) => head.project === forge.project.name && (branch === undefined || head.branch === branch),
    );
  }

  private async pass(): Promise<void> {
    const { context, forge } = this.worker;
    if (context.index?.error) return;
    const { due, quiet, removals } = await this.removal.survey();
    const free = due.filter(({ steps }) => steps.some(({ environment }) => removals.get(environment) !== false));
    // A deploy can take minutes, and must not keep the next pass from the other branches.
    for (const { facts } of free) void this.looks.ask(facts.note.branch, 0);
    for (const { facts } of quiet) {
      const { comments, statuses } = forge.api
        ? newsOf(context, facts.note, facts.records)
        : { comments: [], statuses: [] };
      if (comments.length + statuses.length > 0) void this.reports.ask(facts.note.branch, 0);
      else await forgetFinished(context, facts);
    }
  }

  /** A deploy by hand calls for a look, and every change that a request shows calls for a report. */
  private changed(name: string): void {
    const { context, forge } = this.worker;
    const head = context.index?.view(name)?.head;
    if (!head) return void this.seen.delete(name);
    if (head.project !== forge.project.name || !head.branch) return;
    const { status, commit, url, cause, pending, request } = context.index?.state(name) ?? {};
    const now = {
      deploy: head.operations[0]?.id ?? "",
      kept: `${head.hold?.until ?? ""}${head.pin?.since ?? ""}`,
      shown: JSON.stringify([status, commit, url, cause, pending, request]),
    };
    const before = this.seen.get(name);
    this.seen.set(name, now);
    if (now.deploy !== before?.deploy && head.operations[0]?.actor !== context.actor.name)
      void this.looks.ask(head.branch, SETTLE_MS);
    // What a hold has kept waiting follows its release at once.
    if (before?.kept && now.kept !== before.kept) void this.looks.ask(head.branch, SETTLE_MS);
    if (now.shown !== before?.shown && request) void this.reports.ask(head.branch, SETTLE_MS);
  }

  /** No environment has a dot in its name, so these Leases are nobody else's. */
  private async locked<Value>(
    purpose: string,
    branch: string,
    work: (context: Context) => Promise<Value>,
  ): Promise<Value> {
    const { context, forge } = this.worker;
    const lock = await context.store.lock(
      `${environmentName(forge.project, branch)}.${purpose}`,
      context.actor.name,
      () => undefined,
    );
    try {
      return await work(contextFor(context, context.actor, AbortSignal.any([context.signal, lock.signal])));
    } finally {
      await lock.release();
    }
  }

  private async look(branch: string, deliveries: string[]): Promise<void> {
    const { context, forge } = this.worker;
    const hinted = deliveries.length > 0;
    const done = await this.locked("sync", branch, (locked) =>
      reconcile({ ...this.worker, context: locked }, branch, hinted, (name) => this.removal.allows(name)),
    ).catch((error: unknown): Done[] => [
      { outcome: "failed", environment: null, detail: toOffshootError(error).message, news: true },
    ]);
    if (context.signal.aborted) return;
    void this.reports.ask(branch, SETTLE_MS);
    const told = done
      .filter(({ news }) => hinted || news)
      .sort((a, b) => gravestFirst.indexOf(a.outcome) - gravestFirst.indexOf(b.outcome));
    const detail = [...new Set(told.map((each) => each.detail))].join(" ");
    const repeated = this.failures.get(branch) === detail;
    if (told[0]?.outcome === "failed") this.failures.set(branch, detail);
    else this.failures.delete(branch);
    if (!told[0]) return;
    const result = { outcome: told[0].outcome, environment: told[0].environment, detail };
    if (hinted) return this.inbox.settle(deliveries, result);
    if (repeated) return;
    const time = new Date(context.clock.now()).toISOString();
    const project = forge.project.name;
    await this.inbox.add({
      ...result,
      id: randomUUID(),
      time,
      project,
      source: "timer",
      event: "Compared with the remote",
      branch,
      repeats: 0,
    });
  }

  /** Whatever fails here is tried again by the timer, and touches no deploy. */
  private async report(branch: string): Promise<void> {
    const { context, forge } = this.worker;
    const { api } = forge;
    const key = environmentName(forge.project, branch);
    if (!api || context.signal.aborted || context.index?.error) return;
    const unsent = async (): Promise<Parameters<typeof report> | undefined> => {
      const note = await branchNotes(context).read(key);
      const news = note && newsOf(context, note, this.heads(branch));
      return note && news && news.comments.length + news.statuses.length > 0 ? [context, api, note, news] : undefined;
    };
    if (!(await unsent().catch(this.onError))) return;
    await forge.attempt("reports", () =>
      this.locked("report", branch, async () => {
        const still = await unsent();
        if (still) await report(...still);
      }),
    );
  }
}
