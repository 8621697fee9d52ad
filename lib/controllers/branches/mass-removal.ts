import type { Context } from "@/lib/operations/context";
import { isUnusualShare, passBrake, readBrake } from "@/lib/controllers/brake";
import type { RecordHead } from "@/lib/store/record";
import { isLive } from "./decide";
import { surveyProject } from "./pass";
import type { ProjectForge } from "./project-forge";
import type { BranchSurvey } from "./survey";

/** For this long, the teardowns that a survey found go by its verdict. */
const VERDICT_MS = 30_000;

interface Verdict {
  due: BranchSurvey[];
  quiet: BranchSurvey[];
  /** By environment: whether it may go. */
  removals: Map<string, boolean>;
  at: number;
}

/** Surveys a project and puts its teardowns to the brake together, whether the timer or deliveries brought them. */
export class MassRemoval {
  private last: Verdict | undefined;
  private running: Promise<Verdict> | undefined;

  constructor(
    private readonly context: Context,
    private readonly forge: ProjectForge,
    private readonly heads: () => RecordHead[],
  ) {}

  survey(): Promise<Verdict> {
    this.running ??= this.judge().finally(() => (this.running = undefined));
    return this.running;
  }

  async allows(name: string): Promise<boolean> {
    const { context } = this;
    if (this.heads().filter(isLive).length < context.projects.expiry.brake.atLeast) {
      return !(await readBrake(context))?.items.some((item) => item.name === name);
    }
    // One that is under way may have begun before this branch was deleted.
    await this.running;
    const recent = this.last && performance.now() - this.last.at < VERDICT_MS ? this.last : undefined;
    return recent?.removals.get(name) ?? (await this.survey()).removals.get(name) ?? true;
  }

  private async judge(): Promise<Verdict> {
    const { context, forge } = this;
    const heads = this.heads();
    const { due, quiet } = await surveyProject(context, forge, heads);
    const candidates = due.flatMap(({ facts, steps }) =>
      steps.flatMap((step) => {
        const head = facts.records.find(({ name }) => name === step.environment);
        return head && step.action === "teardown" ? { head, reason: step.reason } : [];
      }),
    );
    const total = heads.filter(({ intent }) => intent !== "deleted").length;
    const { cleared } = await passBrake(context, {
      name: `project ${forge.project.name}`,
      candidates,
      unusual: ({ length }) =>
        isUnusualShare(length, total, context.projects.expiry.brake)
          ? `${length} of the ${total} environments of ${forge.project.name} lost their branch or request at once.`
          : undefined,
    });
    const going = new Set(cleared.map(({ head }) => head.name));
    const removals = new Map(candidates.map(({ head }) => [head.name, going.has(head.name)]));
    return (this.last = { due, quiet, removals, at: performance.now() });
  }
}
