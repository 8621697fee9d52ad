import { allComponents, headOf } from "@/lib/model/component-commits";
import { problemsOf, refuse } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import { problem, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { shortCommit } from "@/lib/model/text";
import { withTimeout } from "@/lib/model/waiting";
import { lastChangeOf } from "@/lib/model/writing";
import type { Context } from "@/lib/operations/context";
import { withinCaps } from "@/lib/operations/deploy/caps";
import { refuseUnlessClear } from "@/lib/operations/deploy/consent";
import { carryOutDeploy } from "@/lib/operations/deploy/deploy";
import { followRollout, followToVerdict } from "@/lib/operations/deploy/follow";
import { intentOf, replanOptions } from "@/lib/operations/deploy/intent";
import { draftDeploy } from "@/lib/operations/deploy/plan";
import { pollRollout } from "@/lib/operations/deploy/poll-rollout";
import { requireStanding } from "@/lib/operations/records";
import type { Acted, Followed, Planned } from "@/lib/operations/runner/definition";
import { Journal } from "@/lib/operations/runner/journal";
import { datedAt } from "@/lib/stack/plan/claims";
import type { EnvironmentRecord } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import { copyVolumes, stopsWriters, throwFirst } from "./copy";
import { cloningOf, readOriginal, type Cloning } from "./original";
import { checkVolumes, draftClone, draftFirst, unrecorded, type CloneDraft } from "./plan";
import { StoredSteps } from "./progress";
import { restoreSource } from "./restore";

const muted = (context: Context): Context => ({ ...context, report: () => undefined });

/** Copy, apply the source's revision, and then perhaps deploy a branch over it: one operation, under one Lease. */
class Clone {
  private record!: EnvironmentRecord;
  private operation!: Operation;
  private hasStoppedSource = false;

  constructor(
    private readonly cloning: Cloning,
    private readonly draft: CloneDraft,
    private readonly journal: Journal,
  ) {}

  /** From here on the record says that its data is not whole, which keeps every other deploy away from it. */
  async intend(locked: Context, operation: Operation): Promise<EnvironmentRecord> {
    const { first, upgrade } = this.draft;
    const { from, automatic } = this.cloning;
    const now = new Date(await locked.store.clusterTime()).toISOString().replace(".000", "");
    const { commit, commitMessage, source, components, uploaded } = (upgrade ?? first).draft.rendered;
    const amend = (record: EnvironmentRecord): EnvironmentRecord => ({
      ...record,
      commit,
      commitMessage,
      source,
      components,
      uploaded,
      clone: { from, due: "copy", ahead: upgrade && true, automatic: automatic || undefined },
      // A StatefulSet's claims are made before it, and a teardown must find them all the same.
      inventory: record.inventory.map((entry) => datedAt(entry, now)),
    });
    const { details, store } = await intentOf(locked, first.request, first.draft, this.journal, { amend });
    this.operation = { ...operation, revision: details.revision };
    return (this.record = await store(locked, this.operation));
  }

  async act(acting: Context): Promise<Acted> {
    const steps = new StoredSteps(acting, this.journal, this.operation);
    let acted: Acted;
    try {
      await this.copy(acting, steps);
      acted = this.draft.upgrade ? await this.startAndUpgrade(acting, steps) : await this.start(acting, this.journal);
    } catch (error) {
      await steps.flush();
      this.journal.fail();
      acted = { problems: problemsOf(error).map((found) => this.draft.first.draft.redactor.problem(found)) };
    }
    return { ...acted, revision: this.record.revision };
  }

  /** The clone is not done until its source is back. */
  async follow(context: Context, operation: Operation): Promise<Followed> {
    const [followed, warnings] = await Promise.all([
      followToVerdict(context, operation),
      this.untilSourceIsBack(context),
    ]);
    return { ...followed, warnings: [...(followed.warnings ?? []), ...warnings] };
  }

  private async copy(acting: Context, steps: StoredSteps): Promise<void> {
    const { cloning, draft } = this;
    const { from } = cloning;
    const say = (detail: string): void => steps.say("copy", detail);
    // Stopping it in the middle of a rollout could cut a migration short.
    const source = await requireStanding(acting, from);
    const last = lastChangeOf(source);
    if (source.intent === "running" && !source.copying && last && /running|applied/.test(last.outcome)) {
      say(`Waiting for the ${last.type} of ${from}`);
      await followRollout(muted(acting), from, last.id);
    }
    const underLease = async (locked: Context, lost: AbortSignal): Promise<string> => {
      await restoreSource(locked, await requireStanding(locked, from));
      const original = await readOriginal(locked, from);
      const [planned, found] = [draft.original.record, original.record];
      if (found.id !== planned.id || found.revision !== planned.revision) {
        if (cloning.request.digest) {
          const message = `${from} was deployed again after the preview, so its data may not fit the plan.`;
          refuse("conflict", "stale-plan", message, "Clone it again.");
        }
        draft.first = await draftFirst(locked, cloning, original, unrecorded);
        refuseUnlessClear(draft.first.draft.plan, undefined);
        await this.intend(locked, this.operation);
        steps.operation = this.operation;
      }
      const volumes = await checkVolumes(locked, cloning, original, draft.first.draft);
      throwFirst(volumes.blockers);
      this.hasStoppedSource = stopsWriters(original, volumes) && found.outcomes[found.revision] !== "failed";
      const { timeoutMs } = this.record.rollout.policy;
      return copyVolumes(locked, { ...volumes, original, draft: draft.first.draft, timeoutMs, say }, lost);
    };
    const detail = await withLease(acting, from, underLease, (holder) =>
      say(`Waiting for ${holder}, who is using ${from}`),
    );
    await this.amend(acting, (record) => ({ ...record, clone: record.clone && { ...record.clone, due: "apply" } }));
    await steps.flush({ name: "copy", state: "done", detail });
  }

  private start(acting: Context, journal: Journal): Promise<Acted> {
    const { request, draft } = this.draft.first;
    return carryOutDeploy(acting, draft, replanOptions(request), journal, this.record);
  }

  /** A migration needs its database up, so the branch waits for the source's revision. It may also be what mends that. */
  private async startAndUpgrade(acting: Context, steps: StoredSteps): Promise<Acted> {
    const { first, upgrade = first } = this.draft;
    const { name, rollout } = this.record;
    const at = `as ${this.cloning.from}${first.draft.rendered.commit ? `, at ${shortCommit(first.draft.rendered.commit)}` : ""}`;
    await steps.flush({ name: "start", state: "running", detail: `Starting ${at}` });
    const started = await this.start(acting, new Journal(muted(acting), name));
    await this.amend(acting, (record) => started.change?.(record) ?? record);
    throwFirst(started.problems);
    let outcome: "ready" | "failed" = "failed";
    const unwaiting = { ...acting, waitFor: undefined };
    await pollRollout(unwaiting, first.draft.target.stack, this.record.rollout.tracked, rollout.policy, ({ found }) => {
      if (found.state === "ready") outcome = "ready";
      return found.state === "deploying" ? undefined : [];
    });
    await this.amend(acting, (record) => ({ ...record, outcomes: { ...record.outcomes, [record.revision]: outcome } }));
    await steps.flush({ name: "start", state: "done", detail: `Started ${at}` });

    const { commit, components } = upgrade.draft.rendered;
    const heads = allComponents(upgrade.draft.rendered).map((each) => [each.name, headOf(each)]);
    const request: DeployRequest = {
      ...upgrade.request,
      ...(components ? { commit: undefined, commits: Object.fromEntries(heads) } : { commit: commit ?? undefined }),
      // What it replaces was made a moment ago, and a claim is never replaced.
      options: { ...upgrade.request.options, replace: true },
    };
    const draft = await draftDeploy(acting, request, unrecorded);
    throwFirst(draft.plan.blockers);
    const { store } = await intentOf(acting, request, draft, this.journal);
    this.record = await store(acting, this.operation);
    steps.operation = { ...this.operation, revision: this.record.revision };
    await steps.flush({ name: "apply", state: "running", detail: `Deploying ${request.branch}` });
    return carryOutDeploy(acting, draft, replanOptions(request), this.journal, this.record);
  }

  private async amend({ store }: Context, change: (record: EnvironmentRecord) => EnvironmentRecord): Promise<void> {
    this.record = (await store.update(this.record.name, change)) ?? this.record;
  }

  private async untilSourceIsBack(context: Context): Promise<Problem[]> {
    const { from } = this.cloning;
    const source = this.hasStoppedSource ? await context.store.read(from) : undefined;
    const last = source && !source.copying && lastChangeOf(source);
    // The next clone may have stopped it again.
    const limited = { ...muted(context), signal: withTimeout(this.record.rollout.policy.timeoutMs, context.signal) };
    const end = last && (await followRollout(limited, from, last.id).catch(() => undefined));
    if (!end || end.outcome !== "failed") return [];
    const message = `${from} was started again after the copy, and is not ready. ${end.state.cause ?? ""}`.trim();
    return [problem({ code: "source-not-ready", message, fix: `See \`offshoot status ${from}\`.` })];
  }
}

/** Plans a deploy that is a clone, and gives undefined for any other. */
export async function planClone(
  context: Context,
  request: DeployRequest,
  journal: Journal,
): Promise<Planned | undefined> {
  const cloning = await cloningOf(context, request);
  if (!cloning) return undefined;
  const draft = await draftClone(context, cloning, journal);
  refuseUnlessClear(draft.plan, request.digest);
  const clone = new Clone(cloning, draft, journal);
  const revision = (draft.first.draft.target.record?.revision ?? 0) + 1;
  return {
    plan: draft.plan,
    details: { type: "clone", consents: [], revision, reason: `From ${cloning.from}` },
    firstStep: { name: "copy", detail: `Copying ${cloning.from}` },
    intend: (locked, operation) => withinCaps(locked, draft.first.draft, (counted) => clone.intend(counted, operation)),
    act: (acting) => clone.act(acting),
    follow: { detail: "Rolling out", run: (unlocked, operation) => clone.follow(unlocked, operation) },
  };
}
