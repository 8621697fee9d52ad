import pLimit from "p-limit";
import { applyBrake, isUnusualShare, readBrake } from "@/lib/controllers/brake";
import { callsForLaunch, type BranchFacts } from "@/lib/controllers/rules/branch";
import type { Context } from "@/lib/operations/context";
import { branchOf } from "@/lib/model/forge";
import { environmentName } from "@/lib/sources/names";
import { blankNote } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import { isLive, type RecordHead } from "@/lib/store/record";
import { askRemote, readFacts } from "./facts";
import type { ProjectForge } from "./project-forge";
import { needsWork, stepsOf, type BranchStep } from "./steps";

/** How long a request that has ended is remembered, so that a late delivery cannot open it again. */
const REMEMBER_MS = 7 * 864e5;
/** For this long, the teardowns that a resync found go by what the brake said of them. */
const VERDICT_MS = 30_000;

interface Resynced {
  /** The branches with something to do or to store, and the others. */
  due: { facts: BranchFacts; steps: BranchStep[] }[];
  idle: { facts: BranchFacts }[];
  /** By environment: whether the brake lets it go. */
  removals: Map<string, boolean>;
  at: number;
}

/**
 * Decides for every branch of a project that has an environment, a note or a request that calls for one, and takes no
 * step. So all that would be torn down is put to the brake together, whether the timer or deliveries brought it.
 */
export class ProjectResync {
  private last: Resynced | undefined;
  private running: Promise<Resynced> | undefined;

  constructor(
    private readonly context: Context,
    private readonly forge: ProjectForge,
  ) {}

  heads(): RecordHead[] {
    return (this.context.index?.heads() ?? []).filter(({ project }) => project === this.forge.project.name);
  }

  /** Callers at the same time share one run. */
  run(): Promise<Resynced> {
    return (this.running ??= this.resync().finally(() => (this.running = undefined)));
  }

  async mayRemove(name: string): Promise<boolean> {
    const { context } = this;
    if (this.heads().filter(isLive).length < context.projects.expiry.brake.atLeast) {
      return !(await readBrake(context))?.items.some((item) => item.name === name);
    }
    // One that is under way may have begun before this branch was deleted.
    await this.running;
    const recent = this.last && performance.now() - this.last.at < VERDICT_MS ? this.last : undefined;
    return recent?.removals.get(name) ?? (await this.run()).removals.get(name) ?? true;
  }

  private async resync(): Promise<Resynced> {
    const { context, forge } = this;
    const { project, config } = forge;
    const heads = this.heads();
    const stored = (await context.store.branchNotes.list()).filter((note) => note.project === project.name);
    const [answered] = await Promise.all([askRemote(context, forge), forge.listRequests()]);
    if (!forge.api) for (const request of stored.flatMap(({ requests }) => requests)) forge.heard(request);

    const notes = new Map(stored.map((note) => [note.branch, note]));
    const wanted = [...forge.open.values()].filter((request) => callsForLaunch(config, request)).map(branchOf);
    const names = new Set([...notes.keys(), ...wanted, ...heads.filter(isLive).flatMap(({ branch }) => branch ?? [])]);
    const branches = await pLimit(4).map(names, async (branch) => {
      const note = notes.get(branch) ?? blankNote(project.name, branch);
      const name = environmentName(project, branch);
      const records = heads.filter((head) => head.branch === branch || head.name === name);
      const facts = await readFacts(context, forge, { note, records, answered, fresh: false, hinted: false });
      const steps = stepsOf(facts);
      return { facts, steps, isDue: needsWork(facts, steps, note) };
    });

    const candidates = branches.flatMap(({ facts, steps }) =>
      steps.flatMap((step) => {
        const head = facts.records.find(({ name }) => name === step.environment);
        return head && step.type === "teardown" ? { head, reason: step.reason } : [];
      }),
    );
    const total = heads.filter(({ intent }) => intent !== "deleted").length;
    const unusual = ({ length }: RecordHead[]): string | undefined =>
      isUnusualShare(length, total, context.projects.expiry.brake)
        ? `${length} of the ${total} environments of ${project.name} lost their branch or request at once.`
        : undefined;
    const { cleared } = await applyBrake(context, { name: `project ${project.name}`, candidates, unusual });
    return (this.last = {
      due: branches.filter(({ isDue }) => isDue),
      idle: branches.filter(({ isDue }) => !isDue),
      removals: new Map(candidates.map(({ head }) => [head.name, cleared.has(head.name)])),
      at: performance.now(),
    });
  }
}

/** Deletes the note of a branch that has no environment and no request worth remembering. */
export async function forgetFinished(
  context: Context,
  { note, records, name, now, tip, config }: BranchFacts,
): Promise<void> {
  if (records.some(({ intent }) => intent !== "deleted")) return;
  // Without a token, a pipeline's delivery is the only word of it, and its request may be opened much later.
  const hasToken = Boolean(config.tokenEnv ?? config.app);
  if (note.pipeline && note.pipeline.commit === tip && !hasToken && note.requests.length === 0) return;
  if (note.requests.some(({ endedAt = now }) => now - endedAt < REMEMBER_MS)) return;
  await context.store.branchNotes.update(name, (current) => (isSameJson(current, note) ? undefined : current));
}
