import type { Context } from "@/lib/operations/context";
import { refuseIfStale } from "@/lib/operations/deploy/consent";
import { emptyPlan, type Acted, type Followed, type Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { storeIntent } from "@/lib/operations/runner/record";
import { startOperation } from "@/lib/operations/runner/runner";
import type { Started } from "@/lib/operations/runner/started";
import { DEFAULT_TIMEOUT } from "@/lib/operations/project-rules";
import { requireRecord } from "@/lib/operations/records";
import { stackOf } from "@/lib/operations/target";
import { holdWarnings } from "@/lib/operations/lifetime/holds";
import { keyOf, labelOf } from "@/lib/kube/object";
import { parseDuration } from "@/lib/model/duration";
import { problemsOf } from "@/lib/model/error";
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
import { refuseToTakeKept, identitiesOf, withCollateral } from "./review";
import { lastParametersOf } from "./last-parameters";
import { checkTeardown } from "./settle";

async function draftTeardown(
  context: Context,
  name: string,
  lister = new Lister(context.cluster),
): Promise<TeardownDraft> {
  const { cluster, store } = context;
  const record = await requireRecord(context, name);
  const patched = record.inventory.some(({ patch }) => patch);
  const stack = stackOf(record, store.namespace, patched ? await store.revisions.read(record) : undefined);
  const [all, due, copies, key, redactor] = await Promise.all([
    planStackRemoval(context.cluster, stack),
    dueDeleteHooks(context, record, stack),
    planRelease(context.cluster, stack, record.copies ?? []),
    store.key(),
    store.revisions.redactor(record),
  ]);
  const { hooks, skipped } = letsGoOfAll(all) ? { hooks: [], skipped: [] } : due;
  const removals = all.filter(({ ref }) => !hooks.some((hook) => keyOf(hook.ref) === keyOf(ref)));
  const steps = [...hooks, ...removals];
  const collateral = await findCollateral({ cluster, lister }, stack, all);
  const shown = withCopies(await present(steps, { stack, redactor, isGiven: () => true }), copies, stack);
  const warnings = [
    ...holdWarnings(name, record, context.clock.now()),
    ...skipped.map((found) => redactor.problem(found)),
  ];
  const plan: Plan = {
    ...emptyPlan(record),
    digest: await digestOf(key, ["teardown", record.id, ...identitiesOf(collateral)], [], steps),
    ...withCollateral(name, { ...shown, warnings }, collateral),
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
  const { problems: holding } = await explainRemains(context.cluster, stack, remains, context.clock.now());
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
  { name, id }: EnvironmentRecord,
  timeoutMs: number,
): Promise<Followed> {
  let record: EnvironmentRecord | undefined;
  let said: string | undefined;
  const gone = await waitUntil(context.cluster, timeoutMs, async () => {
    const checked = await checkTeardown(context, name);
    if (checked.gone) return true;
    record = await context.store.read(name);
    const holder = record?.failure[0]?.message ?? checked.progress;
    if (holder && holder !== said) journal.note("follow", "running", (said = holder));
    return record?.id !== id;
  });
  return teardownEnd(gone || !record ? [] : await stillThere(context, record));
}

/** How a teardown has ended, by what is still in its way. */
export function teardownEnd(problems: Problem[]): Followed {
  return problems.length === 0
    ? { outcome: "deleted", status: "deleted", detail: "All is gone", problems }
    : { outcome: "failed", status: "deleting", detail: "Not all is gone", problems };
}

/** Plans a new teardown, or the rest of one that is `resumed`. */
export async function planTeardownOperation(
  context: Context,
  journal: Journal,
  name: string,
  request: TeardownRequest,
  resumed: boolean = false,
): Promise<Planned | Started> {
  journal.note("plan", "running", "Planning");
  const draft = await draftTeardown(context, name);
  const { plan, record, removals, hooks } = draft;
  const { revision, operations } = record;
  const [last] = operations;
  if (record.intent === "deleted" && last) {
    const result: Result = { ...plan, status: "deleted", revision, url: null, problems: [], operation: last };
    return { operation: last, until: async () => result };
  }
  await refuseToTakeKept(context, record, plan, request.reason);
  refuseIfStale(plan, request.digest);
  const deletions = count(plan.changes.filter(({ action }) => action === "delete").length, "object");
  journal.note("plan", "done", `Planned to delete ${deletions}`);

  const timeoutMs = parseDuration(request.timeout ?? DEFAULT_TIMEOUT);
  const insists = resumed
    ? record.resumption?.insists === true
    : record.intent === "deleting" || record.hooksDue === "install";
  const intent: Partial<EnvironmentRecord> = {
    intent: "deleting",
    failure: [],
    teardownStopped: undefined,
    inventory: [...entriesOf(removals), ...hooks.flatMap(({ entry }) => entry ?? [])],
    hooksDue: hooks.length === 0 ? undefined : record.hooksDue === "post-delete" ? "post-delete" : "pre-delete",
    ...(await lastParametersOf(context, record)),
  };

  async function act(acting: Context): Promise<Acted> {
    const done: Pruning["done"] = new Map();
    const problems = await removeBetweenHooks(acting, draft, { done, timeoutMs, journal, insists }, (some, isLast) =>
      remove(acting, draft, some, isLast, done),
    ).catch(problemsOf);
    if (problems.length > 0 && hooks.length > 0) journal.fail();
    else journal.note("prune", problems.length > 0 ? "failed" : "done", `Asked the cluster to delete ${deletions}`);
    const change = (current: EnvironmentRecord): EnvironmentRecord => ({
      ...current,
      inventory: current.inventory.filter((entry) => done.get(keyOf(entry)) !== "released"),
    });
    return { problems, change };
  }
  return {
    plan,
    details: { type: "teardown", consents: [], reason: request.reason },
    firstStep: { name: "prune", detail: "Deleting" },
    async intend(locked, operation) {
      await storeIntent(locked, operation, (current) => ({ ...current, ...intent }), { insists });
      return { revision, url: null };
    },
    act,
    follow: { detail: "Waiting until all is gone", run: (unlocked) => follow(unlocked, journal, record, timeoutMs) },
  };
}

/** Ends only when the cluster confirms that everything is gone, or names what holds it. It never strips a finalizer. */
export async function beginTeardown(context: Context, name: string, request: TeardownRequest = {}): Promise<Started> {
  await requireRecord(context, name);
  return startOperation(context, {
    environment: name,
    preempts: true,
    plan: (locked, journal) => planTeardownOperation(locked, journal, name, request),
  });
}
