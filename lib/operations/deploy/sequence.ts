import type { Context } from "@/lib/operations/context";
import { keyOf } from "@/lib/kube/object";
import { changesCluster } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { Assessment } from "@/lib/rollout/assessment";
import type { RolloutPolicy, Tracked } from "@/lib/rollout/tracked";
import { postHooksAt } from "@/lib/rollout/waits-for-hook";
import { applyDecisions, type Applying } from "@/lib/stack/apply/apply";
import { hooksInOrder, wavesOf } from "@/lib/stack/hooks/plan";
import { HookRun, runHooks, type Hooking } from "@/lib/stack/hooks/run";
import type { Decision } from "@/lib/stack/plan/step";
import { traitsOf } from "@/lib/kube/kinds";
import { hookingFor } from "./hooks";
import { pollRollout, type Poll } from "./poll-rollout";
import { trackedFor, type Written } from "./written";

/** Applies a deploy's hooks and waves in their order, with the waits between them. */
export class Sequence {
  private readonly hooking: Hooking;

  constructor(
    private readonly context: Context,
    private readonly applying: Applying,
    private readonly decisions: Decision[],
    private readonly written: Written,
    private readonly policy: RolloutPolicy,
    private readonly say: (detail: string) => void,
  ) {
    const ordinary = new Map(decisions.filter(({ phases }) => !phases).map((one) => [keyOf(one.ref), one]));
    const { applied, done } = written;
    this.hooking = hookingFor(context, { stack: applying.stack, applied, done, ordinary }, policy, say, () => [
      ...written.awaited,
      ...this.appliedHooks(),
    ]);
  }

  get hasPostHooks(): boolean {
    return hooksInOrder(this.decisions, "post").length > 0;
  }

  async runPreHooks(): Promise<Problem[]> {
    const problems = await runHooks(this.hooking, this.decisions, "pre");
    if (hooksInOrder(this.decisions, "pre").length > 0) this.restartClock();
    return problems;
  }

  /** A wave that changes something waits until all before it are ready. */
  async applyWaves(afterEach: () => Promise<void>): Promise<Problem[]> {
    const { applied, awaited } = this.written;
    const hooks = new HookRun(this.hooking);
    let problems: Problem[] = [];
    for (const wave of wavesOf(this.decisions)) {
      if (awaited.length > 0 && wave.some(changesCluster)) {
        problems = await this.untilReady("before the next wave", ({ found }) =>
          found.state === "failed" ? "moot" : "wait",
        );
        if (problems.length > 0) break;
        this.restartClock();
      }
      const ordinary = wave.filter(({ phases }) => !phases);
      // One that shares its name with an earlier hook is in its place already.
      const unapplied = ordinary.filter(({ ref }) => !applied.has(keyOf(ref)));
      problems = await applyDecisions(this.applying, unapplied);
      await afterEach();
      awaited.push(...ordinary.flatMap((decision) => trackedFor(decision, applied.get(keyOf(decision.ref)), [])));
      if (problems.length > 0) break;
      problems = await hooks.run(hooksInOrder(wave, "sync"));
      if (ordinary.length < wave.length) this.restartClock();
      if (problems.length > 0) break;
    }
    return [...problems, ...(await hooks.end())];
  }

  /**
   * They start when the rest is ready, or is visibly waiting for them. An application can also wait in a way that does
   * not show, so they start after half of the timeout at the latest.
   */
  async runPostHooks(): Promise<Problem[]> {
    const manifests = this.decisions.map(({ body }) => body);
    let [ready, since, imagesAt] = [-1, 0, 0];
    const unready = await this.untilReady("before the last hooks", ({ found, objects, now, startedAt }) => {
      const count = found.workloads.filter(({ state }) => state === "ready").length;
      if (count > ready) since = ready < 0 ? startedAt : now;
      ready = Math.max(ready, count);
      if (found.state === "waiting") imagesAt = now;
      const verdict = postHooksAt({ found, objects, manifests, now, since });
      return verdict === "wait" && now - Math.max(startedAt, imagesAt) > this.policy.timeoutMs / 2 ? "start" : verdict;
    });
    if (unready.length > 0) return unready;
    const problems = await runHooks(this.hooking, this.decisions, "post");
    this.restartClock();
    return problems;
  }

  runFailureHooks(): Promise<Problem[]> {
    this.written.awaited = this.written.awaited.filter(({ finished }) => finished);
    return runHooks(this.hooking, this.decisions, "fail");
  }

  /** A hook such as an ExternalSecret may be making what a later one needs. */
  private appliedHooks(): Tracked[] {
    const { applied, done } = this.written;
    return this.decisions
      .filter(({ ref, phases }) => phases && !traitsOf(ref).isRun && applied.has(keyOf(ref)) && !done.has(keyOf(ref)))
      .filter(({ ref }) => ref.kind !== "PersistentVolumeClaim" && !this.hooking.ordinary?.has(keyOf(ref)))
      .flatMap((hook) => trackedFor({ ...hook, phases: undefined }, applied.get(keyOf(hook.ref)), []));
  }

  private untilReady(occasion: string, meanwhile: (poll: Poll) => "start" | "wait" | "moot"): Promise<Problem[]> {
    const { awaited } = this.written;
    if (awaited.length === 0) return Promise.resolve([]);
    const names = ({ workloads }: Assessment): string[] =>
      workloads.filter(({ state }) => state !== "ready").map(({ name }) => name);
    let said = "";
    return pollRollout(this.context, this.applying.stack, awaited, this.policy, (poll) => {
      const { found } = poll;
      const next = found.state === "ready" ? "start" : meanwhile(poll);
      if (next === "start") return [];
      const [cause] = found.problems;
      const detail = `Waiting for ${enumerate(names(found))} ${occasion}${cause ? `: ${cause.message}` : ""}`;
      if (detail !== said) this.say((said = detail));
      return next === "moot" ? found.problems : undefined;
    });
  }

  /** Restarts the rollout's timeout, so that hooks and earlier waves do not use it up. */
  private restartClock(): void {
    this.written.startedAt = new Date(this.context.clock.now()).toISOString();
  }
}
