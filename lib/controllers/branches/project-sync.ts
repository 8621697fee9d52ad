import { randomUUID } from "node:crypto";
import { parseDuration } from "@/lib/model/duration";
import { toOffshootError } from "@/lib/model/error";
import { timestamp } from "@/lib/model/service";
import { delay } from "@/lib/model/waiting";
import { environmentName } from "@/lib/sources/names";
import type { RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { InboxWriter } from "./inbox";
import { MassRemoval } from "./mass-removal";
import { forgetFinished } from "./pass";
import { reconcile, type Done, type Worker } from "./reconcile";
import { Reporter } from "./reporter";
import { Turns } from "./turns";

/** Deliveries that follow each other within this time are one burst. */
const BURST_MS = 1000;

const gravestFirst: Done["outcome"][] = ["failed", "torn-down", "deployed", "pending", "ignored"];

/** Keeps one project's environments in step, until the context's signal aborts. Several servers may do so at once. */
export class ProjectSync {
  readonly inbox: InboxWriter;
  private readonly removal: MassRemoval;
  private readonly looks = new Turns<string>((branch, deliveries) => this.look(branch, deliveries).catch(this.onError));
  private readonly reporter: Reporter;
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
    this.reporter = new Reporter(worker.context, worker.forge, onError);
  }

  /** When `signal` aborts it looks for no more work. A deploy that has begun goes on. */
  async start(signal: AbortSignal = this.worker.context.signal): Promise<void> {
    const { context, forge } = this.worker;
    const { index } = context;
    for (const head of this.heads()) this.seen.set(head.name, { deploy: head.operations[0]?.id ?? "", shown: "" });
    const stopListening = index?.onChange((name) => this.changed(name));
    while (!signal.aborted) {
      await forge.attempt("timer", () => this.pass());
      await delay(parseDuration(forge.config.poll), signal);
    }
    stopListening?.();
  }

  /** Asks for a look at a branch, whose result goes into these items of the inbox. */
  hint(branch: string, ...deliveries: string[]): void {
    void this.looks.ask(branch, BURST_MS, ...deliveries);
  }

  private heads(): RecordHead[] {
    const { context, forge } = this.worker;
    return (context.index?.heads() ?? []).filter(({ project }) => project === forge.project.name);
  }

  private async pass(): Promise<void> {
    const { context } = this.worker;
    if (context.index?.error) return;
    const { due, quiet, removals } = await this.removal.survey();
    const free = due.filter(({ steps }) => steps.some(({ environment }) => removals.get(environment) !== false));
    // A deploy can take minutes, and must not keep the next pass from the other branches.
    for (const { facts } of free) void this.looks.ask(facts.note.branch, 0);
    const reported = quiet.filter(({ facts }) => !this.reporter.catchUp(facts.note));
    for (const { facts } of reported) await forgetFinished(context, facts);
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
      void this.looks.ask(head.branch, 0);
    // What a hold has kept waiting follows its release at once.
    if (before?.kept && now.kept !== before.kept) void this.looks.ask(head.branch, 0);
    if (now.shown !== before?.shown && request) this.reporter.changed(head.branch);
  }

  private async look(branch: string, deliveries: string[]): Promise<void> {
    const { context, forge } = this.worker;
    const hinted = deliveries.length > 0;
    const done = await withLease(context, `${environmentName(forge.project, branch)}.sync`, (held) =>
      reconcile({ ...this.worker, context: held }, branch, hinted, (name) => this.removal.allows(name)),
    ).catch((error: unknown): Done[] => [
      { outcome: "failed", environment: null, detail: toOffshootError(error).message, news: true },
    ]);
    if (context.signal.aborted) return;
    this.reporter.changed(branch);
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
    const time = timestamp(context.clock);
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
}
