import { outageOf } from "@/lib/operations/clusters";
import type { Context } from "@/lib/operations/context";
import { toOffshootError } from "@/lib/model/error";
import { WorkQueue } from "@/lib/model/work-queue";
import { noteKey } from "@/lib/sources/names";
import type { BranchNote } from "@/lib/store/branch-note";
import { isLive } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { headsOf, installationOf, unreadBranches } from "./environments";
import type { ProjectForge } from "./project-forge";
import { newsOf, report, type News } from "./report";

/** An environment passes through several states in a moment, and the forge is told the last. */
const SETTLE_MS = 500;
/** What the forge has refused, such as a comment on a locked request, would use up the rate limit on every pass. */
const AFTER_REFUSAL_MS = 10 * 60_000;

/** Keeps one repository's comments and commit statuses current. It has a queue of its own, so no deploy waits for it. */
export class Reporter {
  private readonly queue: WorkQueue;

  constructor(
    private readonly context: Context,
    private readonly forge: ProjectForge,
    onError: (error: unknown) => void,
  ) {
    this.queue = new WorkQueue((branch: string) => this.report(branch), {
      signal: context.signal,
      workers: 4,
      onError,
    });
  }

  changed(branch: string): void {
    if (this.forge.api) this.queue.add(branch, SETTLE_MS);
  }

  /** For the timer: sends what an earlier report could not. Gives whether there is any such thing. */
  catchUp(note: BranchNote): boolean {
    if (!this.unsent(note)) return false;
    if (!this.queue.has(note.branch)) this.changed(note.branch);
    return true;
  }

  private unsent(note: BranchNote | undefined): News | undefined {
    const { index } = this.context;
    if (!note || !this.forge.api || !index || index.error) return undefined;
    const heads = headsOf(this.context, note.project).filter(({ branch }) => branch === note.branch);
    const isOutOfDate = heads.some((head) => isLive(head) && outageOf(installationOf(this.context, head.name)));
    if (isOutOfDate || unreadBranches(this.context, note.project).has(note.branch)) return undefined;
    const news = newsOf(this.context, note, heads);
    return news.comments.length + news.statuses.length > 0 ? news : undefined;
  }

  /** The repository's note, with what the source's says is pending. */
  private async read(branch: string): Promise<BranchNote | undefined> {
    const { project, repository } = this.forge;
    const notes = this.context.store.branchNotes;
    const note = await notes.read(noteKey(project.name, branch, repository.name));
    return note?.repository
      ? { ...note, pending: (await notes.read(noteKey(project.name, branch)))?.pending ?? {} }
      : note;
  }

  private async report(branch: string): Promise<number | undefined> {
    const { context, forge } = this;
    const key = noteKey(forge.project.name, branch, forge.repository.name);
    if (!this.unsent(await this.read(branch))) return undefined;
    let refused = false;
    await withLease(context, `${key}.report`, async (held) => {
      const note = await this.read(branch);
      const news = this.unsent(note);
      const { api } = forge;
      if (!note || !news || !api) return;
      await forge.attempt("reports", () =>
        report(held, api, note, news).catch((error: unknown) => {
          refused = toOffshootError(error).code === "forge-refused";
          throw error;
        }),
      );
    });
    return refused ? AFTER_REFUSAL_MS : undefined;
  }
}
