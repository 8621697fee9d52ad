import type { Context } from "@/lib/operations/context";
import { refuseIfStale } from "@/lib/operations/deploy/consent";
import {
  fewProblems,
  isResumable,
  Journal,
  storeOperation,
  storeWritten,
  withNewOperation,
} from "@/lib/operations/runner/journal";
import { startLocked, type Stages, type Started } from "@/lib/operations/runner/started";
import { DEFAULT_TIMEOUT } from "@/lib/operations/project-rules";
import { requireRecord } from "@/lib/operations/records";
import { stackOf } from "@/lib/operations/target";
import { holdWarnings } from "@/lib/operations/lifetime/holds";
import { keyOf, labelOf } from "@/lib/kube/object";
import { parseDuration } from "@/lib/model/duration";
import { problemsOf } from "@/lib/model/error";
import type { Operation } from "@/lib/model/operation";
import type { Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import type { Result, TeardownRequest } from "@/lib/model/request";
import { count, enumerate } from "@/lib/model/text";
import { enlist, prune, type Pruning } from "@/lib/stack/apply/prune";
import { waitUntil } from "@/lib/stack/apply/wait";
import { planRelease } from "@/lib/stack/copies/plan";
import { withCopies } from "@/lib/stack/copies/present";
import { releaseCopies } from "@/lib/stack/copies/write";
import type { InventoryEntry } from "@/lib/stack/inventory";
import { Lister } from "@/lib/stack/listing";
import { findCollateral } from "@/lib/stack/plan/collateral";
import { planStackRemoval } from "@/lib/stack/plan/plan-stack";
import { digestOf, present } from "@/lib/stack/plan/present";
import { claimRemovals } from "@/lib/stack/plan/removals";
import type { Removal } from "@/lib/stack/plan/step";
import { explainRemains, findRemains } from "@/lib/stack/remains";
import { isOwnNamespace } from "@/lib/stack/stack";
import type { EnvironmentRecord } from "@/lib/store/record";
import { dueDeleteHooks, letsGoOfAll, removeBetweenHooks, type TeardownDraft } from "./delete-hooks";
import { refuseToTakeKept } from "./kept";
import { lastParametersOf } from "./last-parameters";
import { identitiesOf, withBystanders } from "./review";
import { settleTeardown } from "./settle";

async function draftTeardown(
  context: Context,
  name: string,
  lister = new Lister(context.cluster),
): Promise<TeardownDraft> {
  const { cluster, store } = context;
  const record = await requireRecord(context, name);
  const patched = record.inventory.some(({ patch }) => patch);
  const stack = stackOf(record, store.namespace, patched ? await store.revision(record) : undefined);
  const [all, due, copies, key, redactor] = await Promise.all([
    planStackRemoval(context.cluster, stack),
    dueDeleteHooks(context, record, stack),
    planRelease(context.cluster, stack, record.copies ?? []),
    store.key(),
    store.redactor(record),
  ]);
  const { hooks, skipped } = letsGoOfAll(all) ? { hooks: [], skipped: [] } : due;
  const removals = all.filter(({ ref }) => !hooks.some((hook) => keyOf(hook.ref) === keyOf(ref)));
  const steps = [...hooks, ...removals];
  const { namespace, project, branch, commit } = record;
  const bystanders = await findCollateral({ cluster, lister }, stack, all);
  const shown = withCopies(present(steps, { stack, redactor, isGiven: () => true }), copies, stack);
  const warnings = [
    ...holdWarnings(name, record, context.clock.now()),
    ...skipped.map((found) => redactor.problem(found)),
  ];
  const plan: Plan = {
    environment: name,
    namespace,
    project,
    branch,
    commit,
    previousCommit: commit,
    launch: false,
    digest: digestOf(key, ["teardown", record.id, ...identitiesOf(bystanders)], [], steps),
    ...withBystanders(name, { ...shown, warnings }, bystanders),
    blockers: [],
  };
  return { plan, record, stack, removals, hooks, redactor };
}

export async function planTeardown(context: Context, name: string, lister?: Lister): Promise<Plan> {
  return (await draftTeardown(context, name, lister)).plan;
}

function entriesOf(removals: Removal[]): InventoryEntry[] {
  return removals.filter(({ does }) => does !== "forget").map(({ entry }) => entry);
}

/** Deleting the environment's own namespace takes what is in it, so those objects need no request of their own. */
async function remove(
  locked: Context,
  { stack, record: { copies = [] } }: TeardownDraft,
  removals: Removal[],
  last: boolean,
  done: Pruning["done"],
): Promise<Problem[]> {
  const { cluster, store } = locked;
  const pruning = { cluster, stack, teardown: true, done };
  const whole = removals.some(({ ref, does }) => does === "delete" && isOwnNamespace(stack, ref));
  const own = removals.filter(({ ref }) => !whole || ref.namespace !== stack.namespace);
  await enlist(cluster, stack, own);
  const problems = await prune(pruning, own);
  if (last && !whole) await releaseCopies(cluster, stack, copies);

  // A StatefulSet may have made another claim between the plan and its deletion.
  const sets = own.filter(({ ref }) => done.get(keyOf(ref)) === "deleted").map(({ entry }) => entry);
  const late = await claimRemovals(cluster, stack, sets, "teardown");
  if (entriesOf(late).length === 0) return problems;
  await store.update(stack.name, (record) => ({ ...record, inventory: [...record.inventory, ...entriesOf(late)] }));
  await enlist(cluster, stack, late);
  return [...problems, ...(await prune(pruning, late))];
}

async function stillThere(context: Context, record: EnvironmentRecord): Promise<Problem[]> {
  const stack = stackOf(record, context.store.namespace);
  const remains = await findRemains(context.cluster, stack);
  const holding = await explainRemains(context.cluster, stack, remains);
  if (holding.length > 0) return holding;
  return [
    problem({
      code: "timeout",
      message: `The time is up, and the cluster has yet to remove ${enumerate(remains.map(labelOf))}.`,
      evidence: remains.flatMap((live) =>
        (live.metadata.finalizers ?? []).map((name) => `${labelOf(live)} has the finalizer ${name}.`),
      ),
      fix: `The cluster goes on deleting. Look again with \`offshoot status ${record.name}\`.`,
    }),
  ];
}

async function follow(
  context: Context,
  journal: Journal,
  { id }: EnvironmentRecord,
  written: Result,
  timeoutMs: number,
): Promise<Result> {
  const name = written.environment;
  let record: EnvironmentRecord | undefined;
  let problems: Problem[];
  try {
    const gone = await waitUntil(context.cluster, timeoutMs, async () => {
      if (await settleTeardown(context, name)) return true;
      const earlier = record?.failure[0]?.message;
      record = await context.store.read(name);
      const holder = record?.failure[0]?.message;
      if (holder && holder !== earlier) journal.note("follow", "running", holder);
      return record?.id !== id;
    });
    if (gone || !record) {
      journal.note("follow", "done", "All is gone");
      return { ...written, status: "deleted", operation: journal.advance(written.operation, "deleted") };
    }
    problems = await stillThere(context, record);
  } catch (error) {
    problems = problemsOf(error);
  }
  journal.note("follow", "failed", "Not all is gone");
  const operation = journal.advance(written.operation, "failed", problems);
  await storeOperation(context, operation).catch(() => undefined);
  return { ...written, problems, operation };
}

function resultOf({ plan, record }: TeardownDraft, operation: Operation): Result {
  const status = operation.outcome === "deleted" ? "deleted" : "deleting";
  return { ...plan, status, revision: record.revision, url: null, problems: operation.problems, operation };
}

/** Plans and stores the intent, of a new operation or of one that is `resumed`. */
export async function teardownStages(
  context: Context,
  locked: Context,
  name: string,
  request: TeardownRequest,
  resumed?: Operation,
): Promise<Stages> {
  const journal = new Journal(context, name);
  journal.note("plan", "running", "Planning");
  const draft = await draftTeardown(locked, name);
  const { plan, record, removals, hooks } = draft;
  const [last] = record.operations;
  if (record.intent === "deleted" && last) {
    return {
      operation: last,
      write: () => Promise.resolve(resultOf(draft, last)),
      follow: (result) => Promise.resolve(result),
    };
  }
  await refuseToTakeKept(locked, record, plan, request.reason);
  refuseIfStale(plan, request.digest);
  const deletions = count(plan.changes.filter(({ action }) => action === "delete").length, "object");
  journal.note("plan", "done", `Planned to delete ${deletions}`);
  context.report({ type: "plan", plan });

  journal.note("prune", "running", "Deleting");
  const operation = resumed ?? journal.open({ type: "teardown", consents: [], reason: request.reason });
  const insists = resumed
    ? record.resumption?.insists === true
    : record.intent === "deleting" || record.hooksDue === "install";
  const inventory = [...entriesOf(removals), ...hooks.flatMap(({ entry }) => entry ?? [])];
  const hooksDue = hooks.length === 0 ? undefined : record.hooksDue === "post-delete" ? "post-delete" : "pre-delete";
  const lastParameters = await lastParametersOf(locked, record);
  await locked.store.update(name, (current) => {
    const intended: EnvironmentRecord = {
      ...current,
      intent: "deleting",
      failure: [],
      teardownStopped: undefined,
      inventory,
      hooksDue,
      lastParameters,
    };
    if (resumed) return intended;
    return withNewOperation(intended, operation, isResumable(context, operation) ? { insists } : undefined);
  });

  async function write(isFollowed: () => boolean): Promise<Result> {
    const done: Pruning["done"] = new Map();
    const problems = await removeBetweenHooks(locked, draft, { done, timeoutMs, journal, insists }, (some, last) =>
      remove(locked, draft, some, last, done),
    ).catch(problemsOf);
    if (problems.length > 0 && hooks.length > 0) journal.fail();
    else journal.note("prune", problems.length > 0 ? "failed" : "done", `Asked the cluster to delete ${deletions}`);
    const outcome = problems.length > 0 ? "failed" : isFollowed() ? "running" : "applied";
    if (outcome === "running") journal.note("follow", "running", "Waiting until all is gone");
    const ended = journal.advance(operation, outcome, problems);
    const shrunk = (current: EnvironmentRecord): EnvironmentRecord => {
      const inventory = current.inventory.filter((entry) => done.get(keyOf(entry)) !== "released");
      return { ...current, inventory, failure: fewProblems(problems) };
    };
    return storeWritten(locked, ended, shrunk).then(
      () => resultOf(draft, ended),
      (error: unknown) => resultOf(draft, journal.advance(operation, "failed", [...problems, ...problemsOf(error)])),
    );
  }
  const timeoutMs = parseDuration(request.timeout ?? DEFAULT_TIMEOUT);
  return { operation, write, follow: (written) => follow(context, journal, record, written, timeoutMs) };
}

/** Ends only when the cluster confirms that everything is gone, or names what holds it. It never strips a finalizer. */
export async function beginTeardown(context: Context, name: string, request: TeardownRequest = {}): Promise<Started> {
  await requireRecord(context, name);
  return startLocked(context, name, (locked) => teardownStages(context, locked, name, request));
}
