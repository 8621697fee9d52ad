import type { Braked } from "@/lib/controllers/brake";
import { checkAddress } from "@/lib/operations/checks/run";
import { restoreAbandoned } from "@/lib/operations/clone/restore";
import type { Context } from "@/lib/operations/context";
import { beginResumption } from "@/lib/operations/resume";
import { closeOperation } from "@/lib/operations/runner/record";
import { settleTeardown } from "@/lib/operations/teardown/settle";
import { beginTest } from "@/lib/operations/tests/test";
import type { Cluster } from "@/lib/kube/cluster";
import { hasStatus } from "@/lib/kube/errors";
import { toOffshootError } from "@/lib/model/error";
import type { PassItem } from "@/lib/model/expiry";
import { waitUntil } from "@/lib/stack/apply/wait";
import type { RecordHead } from "@/lib/store/record";
import { withLease } from "@/lib/store/with-lease";
import type { EnvironmentDecision } from "./decision";
import { enforce } from "./enforce";

const STARTING_MS = 60_000;

/** An API server takes requests before it can serve them all, and would use up an operation's tries. */
function untilReady(cluster: Cluster): Promise<boolean> {
  return waitUntil(cluster, STARTING_MS, () =>
    cluster.stream({ path: "/readyz" }, 5000).then(
      (answer) => Boolean(answer.resume()),
      (error: unknown) => hasStatus(error, 403, 404),
    ),
  );
}

async function resume(context: Context, head: RecordHead): Promise<void> {
  await untilReady(context.cluster);
  const actor = { name: head.operations[0]?.actor ?? context.actor.name };
  await beginResumption({ ...context, actor }, head).catch((error: unknown) => {
    if (!/taken-over|server-unavailable/.test(toOffshootError(error).code)) throw error;
  });
}

/** Under the Lease, since a launch of the same name writes over the tombstone and counts on its being there. */
async function forget(context: Context, { name, id }: RecordHead): Promise<void> {
  if (await context.store.isLocked(name)) return;
  await withLease(context, name, ({ store }) =>
    store.records.update(name, (record) => (record?.id === id && record.intent === "deleted" ? undefined : record)),
  );
}

/** Carries out an action that is due. It gives an item for one that `offshoot cleanup` reports. */
export async function perform(
  context: Context,
  { observed, action }: EnvironmentDecision,
  { cleared }: Pick<Braked, "cleared">,
  dryRun: boolean = false,
): Promise<PassItem | undefined> {
  const { head } = observed;
  if (action.type === "sleep" || action.type === "wake") return enforce(context, { observed, action }, { dryRun });
  if (action.type === "expire") {
    const clearance = cleared.get(head.name);
    if (!action.passedBrake && clearance?.head.expiresAt !== head.expiresAt) return undefined;
    return enforce(context, { observed, action }, { approvedBy: clearance?.approvedBy, dryRun });
  }
  if (dryRun) return undefined;
  if (action.type === "resume") await resume(context, head);
  if (action.type === "restore" && !(await context.store.isLocked(head.name)))
    await restoreAbandoned(context, head.name);
  if (action.type === "settle") await settleTeardown(context, head.name);
  if (action.type === "check") await checkAddress(context, head);
  if (action.type === "test" && !(await context.store.isLocked(head.name))) await beginTest(context, head.name, true);
  if (action.type === "forget") await forget(context, head);
  if (action.type === "close") {
    const problems = context.index?.state(head.name)?.problems ?? [];
    await closeOperation(context, head, { outcome: action.outcome, problems });
  }
  return undefined;
}
