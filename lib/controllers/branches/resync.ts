import pLimit from "p-limit";
import { applyBrake, isUnusualShare, readBrake } from "@/lib/controllers/brake";
import { callsForLaunch, requestsIn, type BranchFacts } from "@/lib/controllers/rules/branch-facts";
import type { Context } from "@/lib/operations/context";
import { branchOf } from "@/lib/model/forge";
import { environmentName, noteKey } from "@/lib/sources/names";
import type { BranchNote } from "@/lib/store/branch-note";
import { isSameJson } from "@/lib/store/document";
import { isLive, type RecordHead } from "@/lib/store/record";
import { headsOf, unreadBranches } from "./environments";
import { askRemotes, readFacts } from "./facts";
import { forgesOf, type ProjectForge } from "./project-forge";
import { stepsOf, workOf, type BranchStep } from "./steps";

/** How long a request that has ended is remembered, so that a late delivery cannot open it again. */
const REMEMBER_MS = 7 * 864e5;
/** For this long, the teardowns that a resync found go by what the brake said of them. */
const VERDICT_MS = 30_000;

interface Resynced {
  /** The branches with something to do or to store, and the others. */
  due: { facts: BranchFacts; steps: BranchStep[]; work?: "now" | "gradually" }[];
  idle: { facts: BranchFacts; notes: BranchNote[] }[];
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
    return headsOf(this.context, this.forge.project.name);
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
    const unread = unreadBranches(context, project.name);
    const stored = (await context.store.branchNotes.list()).filter((note) => note.project === project.name);
    const forges = forgesOf(project, context.clock);
    const [answered] = await Promise.all([askRemotes(context, forges), ...forges.map((each) => each.listRequests())]);
    const byBranch = new Map<string, BranchNote[]>();
    for (const note of stored) {
      byBranch.set(note.branch, [...(byBranch.get(note.branch) ?? []), note]);
      const own = forges.find(({ repository }) => repository.source.component === note.repository);
      if (own && !own.api) for (const request of note.requests) own.heard(request);
    }

    const open = forges.flatMap((each) => [...each.open.values()]);
    const wanted = open.filter((request) => callsForLaunch(config, request)).map(branchOf);
    const names = new Set([
      ...byBranch.keys(),
      ...wanted,
      ...heads.filter(isLive).flatMap(({ branch }) => branch ?? []),
    ]);
    for (const branch of unread.keys()) names.delete(branch);
    const pass = { answered, fresh: false, hinted: false, asked: new Map() };
    const branches = await pLimit(4).map(names, async (branch) => {
      const notes = byBranch.get(branch) ?? [];
      const name = environmentName(project, branch);
      const records = heads.filter((head) => head.branch === branch || head.name === name);
      const facts = await readFacts(context, forge, { ...pass, branch, notes, records });
      const steps = stepsOf(facts);
      return { facts, steps, notes, work: workOf(facts, steps, notes) };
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
      due: branches.filter(({ work }) => work),
      idle: branches.filter(({ work }) => !work),
      removals: new Map(candidates.map(({ head }) => [head.name, cleared.has(head.name)])),
      at: performance.now(),
    });
  }
}

/** Deletes the stored notes of a branch that has no environment and no request worth remembering. */
export async function forgetFinished(
  { store }: Context,
  forges: ProjectForge[],
  facts: BranchFacts,
  stored: BranchNote[],
): Promise<void> {
  const { records, now } = facts;
  if (records.some(({ intent }) => intent !== "deleted")) return;
  if (requestsIn(facts).some(({ endedAt = now }) => now - endedAt < REMEMBER_MS)) return;
  for (const note of stored) {
    const index = forges.findIndex(({ repository }) => repository.source.component === note.repository);
    const { tip } = (facts.repositories ?? [facts])[index] ?? {};
    // Without a token, a pipeline's delivery is the only word of it, and its request may be opened much later.
    if (note.pipeline && note.pipeline.commit === tip && !forges[index]?.api && note.requests.length === 0) continue;
    const key = noteKey(note.project, note.branch, note.repository);
    await store.branchNotes.update(key, (current) => (isSameJson(current, note) ? undefined : current));
  }
}
