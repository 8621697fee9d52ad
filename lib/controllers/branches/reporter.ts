import type { Context } from "@/lib/operations/context";
import { toOffshootError } from "@/lib/model/error";
import { environmentName } from "@/lib/sources/names";
import type { BranchNote } from "@/lib/store/branch-note";
import { withLease } from "@/lib/store/with-lease";
import type { ProjectForge } from "./project-forge";
import { newsOf, report, type News } from "./report";
import { Turns } from "./turns";

/** An environment passes through several states in a moment, and the forge is told the last. */
const SETTLE_MS = 500;
/** What the forge has refused, such as a comment on a locked request, would use up the rate limit on every pass. */
const AFTER_REFUSAL_MS = 10 * 60_000;

/** Keeps a project's comments and commit statuses current. It has turns of its own, so no deploy waits for it. */
export class Reporter {
  private readonly turns = new Turns<never>((branch) => this.report(branch).catch(this.onError));
  private readonly refusedAt = new Map<string, number>();

  constructor(
    private readonly context: Context,
    private readonly forge: ProjectForge,
    private readonly onError: (error: unknown) => void,
  ) {}

  changed(branch: string): void {
    if (this.forge.api) void this.turns.ask(branch, SETTLE_MS);
  }

  /** For the timer: sends what an earlier report could not. Gives whether there is any such thing. */
  catchUp(note: BranchNote): boolean {
    if (!this.unsent(note)) return false;
    const since = this.context.clock.now() - (this.refusedAt.get(note.branch) ?? -Infinity);
    if (since >= AFTER_REFUSAL_MS) this.changed(note.branch);
    return true;
  }

  private unsent(note: BranchNote | undefined): News | undefined {
    const { index } = this.context;
    if (!note || !this.forge.api || !index || index.error) return undefined;
    const heads = index.heads().filter(({ project, branch }) => project === note.project && branch === note.branch);
    const news = newsOf(this.context, note, heads);
    return news.comments.length + news.statuses.length > 0 ? news : undefined;
  }

  private async report(branch: string): Promise<void> {
    const { context, forge } = this;
    const key = environmentName(forge.project, branch);
    const notes = context.store.branchNotes;
    if (!this.unsent(await notes.read(key))) return;
    await withLease(context, `${key}.report`, async (held) => {
      const note = await notes.read(key);
      const news = this.unsent(note);
      const { api } = forge;
      if (!note || !news || !api) return;
      this.refusedAt.delete(branch);
      await forge.attempt("reports", () =>
        report(held, api, note, news).catch((error: unknown) => {
          if (toOffshootError(error).code === "forge-refused") this.refusedAt.set(branch, context.clock.now());
          throw error;
        }),
      );
    });
  }
}
