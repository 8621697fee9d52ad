import { labelOf } from "@/lib/kube/object";
import { isTestHook } from "@/lib/manifests/hooks";
import { problemsOf, refuse, toOffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import type { Result } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import { refuseUnlessClear } from "@/lib/operations/deploy/consent";
import type { Draft } from "@/lib/operations/deploy/draft";
import { draftDeploy } from "@/lib/operations/deploy/plan";
import { requireStatus, withRunsEntered } from "@/lib/operations/jobs/admission";
import { requireStanding } from "@/lib/operations/records";
import { emptyPlan, type Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { replay } from "@/lib/operations/runner/replay";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { hooksInOrder } from "@/lib/stack/hooks/plan";
import type { Decision } from "@/lib/stack/plan/step";
import type { EnvironmentRecord } from "@/lib/store/record";
import { pendingResults, runTests } from "./run";

/** Plans the stored revision with its tests, so that all that holds for a deploy's objects holds for theirs. */
async function draftTests(context: Context, record: EnvironmentRecord): Promise<{ draft: Draft; hooks: Decision[] }> {
  const { name, revision, tests } = record;
  const planning = { ...context, served: context.served || tests?.confined === true };
  const draft = await draftDeploy(planning, { name, revision }, { note: () => undefined }, { purpose: "test" });
  const hooks = hooksInOrder(draft.decisions, "sync");
  // What is deployed stays as it is, so its blockers, such as those of a narrower `allow`, do not count.
  const objects = draft.rendered.manifests.map(({ object }) => object);
  const deployed = new Set(objects.map(labelOf));
  for (const hook of objects.filter(isTestHook)) deployed.delete(labelOf(hook));
  const blockers = draft.plan.blockers.filter(({ object = "" }) => !deployed.has(object));
  refuseUnlessClear({ ...draft.plan, changes: [], warnings: [], blockers }, undefined);
  const foreign = hooks.find(({ entry, action }) => !entry || entry.patch || action === "adopt");
  if (foreign) {
    const message = `The test hook ${objectLabel(foreign.ref)} has the name of an object that is not ${name}'s.`;
    refuse("conflict", "name-taken", message, "Delete that object, or give the hook another name.");
  }
  return { draft, hooks };
}

function intended(record: EnvironmentRecord, hooks: Decision[], now: string): EnvironmentRecord {
  return {
    ...withRunsEntered(record, hooks, "ready", now),
    tests: { ...record.tests, outcome: "running", results: pendingResults(hooks), problems: undefined },
  };
}

/** With `unattended`, what would refuse the tests fails them, since nobody would see a refusal. */
export async function planTest(
  locked: Context,
  journal: Journal,
  record: EnvironmentRecord,
  unattended: boolean,
): Promise<Planned> {
  const drafted = await draftTests(locked, record).catch((error: unknown) => {
    if (!unattended || locked.signal.aborted || toOffshootError(error).class === "unavailable") throw error;
    return { problems: problemsOf(error) };
  });
  return {
    plan: emptyPlan(record),
    details: { type: "test", consents: [] },
    firstStep: { name: "test", detail: "Running the tests" },
    intend: (context, operation) =>
      storeIntent(context, operation, (current) =>
        intended(current, "hooks" in drafted ? drafted.hooks : [], journal.time()),
      ),
    async act(acting) {
      if ("hooks" in drafted) return runTests({ locked, acting }, record, drafted, journal);
      journal.note("test", "failed", "The tests cannot be run");
      return drafted;
    },
  };
}

async function requireTests(context: Context, name: string): Promise<EnvironmentRecord> {
  const record = await requireStanding(context, name);
  if (record.tests) return record;
  const fix = "Add a Pod or a Job with the annotation `helm.sh/hook: test`, and deploy it.";
  return refuse("not-found", "no-tests", `Revision ${record.revision} of ${name} has no test hooks.`, fix);
}

/** With `ifDue`, it is the run that follows a deploy. If another process has got there first, it gives that one's. */
export async function beginTest(context: Context, name: string, ifDue: boolean = false): Promise<Started> {
  await requireTests(context, name);
  const started = await startOperation(context, {
    environment: name,
    async plan(locked, journal) {
      const record = await requireTests(locked, name);
      const last = record.operations.find(({ type }) => type === "test");
      if (ifDue && last && record.tests?.outcome) return replay(context, record, last);
      await requireStatus(locked, name, ["ready"], "Tests run once an environment is ready");
      return planTest(locked, journal, record, ifDue);
    },
  });
  async function withRun(result: Result): Promise<Result> {
    const record = await context.store.read(name).catch(() => undefined);
    const isLast = record?.operations.find(({ type }) => type === "test")?.id === result.operation.id;
    return { ...result, tests: isLast ? record?.tests?.results : undefined };
  }
  return { ...started, until: async (wait) => withRun(await started.until(wait)) };
}
