import { traitsOf } from "@/lib/kube/kinds";
import { keyOf, refOf, type KubeObject } from "@/lib/kube/object";
import { problemsOf } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { Problem } from "@/lib/model/problem";
import type { TestResult } from "@/lib/model/tests";
import { count } from "@/lib/model/text";
import type { Context } from "@/lib/operations/context";
import type { Draft } from "@/lib/operations/deploy/draft";
import { hookingFor } from "@/lib/operations/deploy/hooks";
import { LOG_ROOM, readTestLog } from "@/lib/operations/jobs/logs";
import { outputRedactor } from "@/lib/operations/output";
import type { Acted } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { HookRun, type Hooking } from "@/lib/stack/hooks/run";
import type { Decision } from "@/lib/stack/plan/step";
import type { EnvironmentRecord } from "@/lib/store/record";

export function pendingResults(hooks: Decision[]): TestResult[] {
  return hooks.flatMap(({ ref }) =>
    traitsOf(ref).isRun ? { object: objectLabel(ref), state: "pending", log: [] } : [],
  );
}

/**
 * Runs test hooks in their order, as Helm does, up to the first that fails. `locked` outlasts a cancellation, so that
 * what was started is still cleared away.
 */
export async function runTests(
  { locked, acting }: Record<"locked" | "acting", Context>,
  record: EnvironmentRecord,
  { draft, hooks }: { draft: Draft; hooks: Decision[] },
  journal: Journal,
): Promise<Acted> {
  const redactor = await outputRedactor(acting, record);
  let results = pendingResults(hooks);
  const room = LOG_ROOM / Math.max(1, results.length);
  const withResults = (current: EnvironmentRecord): EnvironmentRecord => ({
    ...current,
    tests: current.tests && { ...current.tests, results },
  });
  const note = ({ ref }: Decision, state: TestResult["state"], log: string[] = []): void => {
    results = results.map((one) => (one.object === objectLabel(ref) ? { ...one, state, log } : one));
  };

  const ordinary = new Map(draft.decisions.filter(({ phases }) => !phases).map((one) => [keyOf(one.ref), one]));
  const run = { stack: draft.target.stack, applied: new Map<string, KubeObject>(), done: new Map(), ordinary };
  // A test that waits for its image does not make the environment wait.
  const usual = hookingFor({ ...acting, waitFor: undefined }, run, record.rollout.policy, () => undefined);
  const hooking: Hooking = {
    ...usual,
    async awaitEnd(hook, made) {
      journal.note("test", "running", `Running ${objectLabel(hook.ref)}`);
      note(hook, "running");
      let problems: Problem[] | undefined;
      try {
        await acting.store.update(record.name, withResults);
        return (problems = await usual.awaitEnd(hook, made));
      } finally {
        const cluster = locked.signal.aborted ? locked.cluster.briefly() : locked.cluster;
        note(hook, problems?.length === 0 ? "passed" : "failed", await readTestLog(cluster, made, redactor, room));
        // One that is cancelled must not go on against the environment. The inventory keeps it, in case this fails.
        if (!problems) await cluster.delete(refOf(made), { uid: made.metadata.uid ?? "" }).catch(() => undefined);
      }
    },
  };
  const hookRun = new HookRun(hooking);
  const problems = await hookRun.run(hooks).catch(problemsOf);
  hooking.cluster = locked.cluster;
  const warnings = await hookRun.end().catch(problemsOf);

  const passed = results.filter(({ state }) => state === "passed").length;
  const detail = `${passed < results.length ? `${passed} of ` : ""}${count(results.length, "test")} passed`;
  journal.note("test", problems.length > 0 ? "failed" : "done", detail);
  const change = (current: EnvironmentRecord): EnvironmentRecord => ({
    ...withResults(current),
    inventory: current.inventory
      .filter((entry) => !run.done.has(keyOf(entry)))
      .map((entry) => ({ ...entry, uid: run.applied.get(keyOf(entry))?.metadata.uid ?? entry.uid })),
  });
  // The log is shown beside a cause, which need not quote it again.
  const logged = new Set(results.flatMap(({ log }) => log.map((line) => line.trim())));
  const redacted = (found: Problem[]): Problem[] =>
    found
      .map((one) => redactor.problem(one))
      .map((one) => ({ ...one, evidence: one.evidence.filter((line) => !logged.has(line.trim())) }));
  return { problems: redacted(problems), warnings: redacted(warnings), outcome: "passed", change };
}
