import { OffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import type { Operation } from "@/lib/model/operation";
import type { Context } from "@/lib/operations/context";
import { clusterField, inEachCluster, requireReachable } from "@/lib/operations/clusters";
import { askHolders } from "@/lib/operations/holders";
import { previewClone } from "@/lib/operations/clone/plan";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { exec } from "@/lib/operations/inside/exec";
import { portForward } from "@/lib/operations/inside/port-forward";
import { actorMay, requireOnEnvironment, EVERYWHERE } from "@/lib/operations/permit";
import { noSuchEnvironment } from "@/lib/operations/records";
import { restart } from "@/lib/operations/restart";
import { cancelOperation } from "@/lib/operations/runner/cancel";
import { createShare, listShares, revokeShare } from "@/lib/operations/shares";
import { listEnv } from "@/lib/queries/env";
import { status } from "@/lib/queries/status";
import { planTeardown } from "@/lib/operations/teardown/teardown";
import { isBranchDeleted } from "@/lib/queries/branch-deleted";
import { drift } from "@/lib/queries/drift";
import { environmentEvents, withClusterMarks } from "@/lib/queries/environment-events";
import { events } from "@/lib/queries/list";
import { compare, history } from "@/lib/queries/history";
import { logs } from "@/lib/queries/logs";
import { liveObject } from "@/lib/queries/object";
import { subjectOf } from "@/lib/service/authorization";
import { redactEvent, redactOperation, redactState } from "@/lib/service/redaction";
import { listWithUnmanaged, unmanagedObject, unmanagedStatus } from "@/lib/queries/unmanaged";
import { planUnmanagedTeardown } from "@/lib/unmanaged/plan";
import { unmanagedIndexOf } from "@/lib/unmanaged/unmanaged-index";
import { explainLeftover } from "@/lib/queries/leftover";
import type { Methods } from "./methods";

const isManaged = (name: string): boolean => originOf(name) === "managed";

function noSuchOperation(id: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-operation",
    message: `There is no operation ${JSON.stringify(id)}.`,
    fix: "An environment keeps only its recent operations. Its status lists them.",
  });
}

/** Reads the record and not the index, which may not have seen an operation that has only just started. */
async function findOperation(caller: Context, id: string): Promise<{ context: Context; operation: Operation }> {
  const members = inEachCluster(caller);
  for (const context of members) {
    const operation = unmanagedIndexOf(context)?.operations.get(id);
    if (operation) return { context, operation };
  }
  const name = /^([a-z0-9-]{1,63})\./.exec(id)?.[1];
  if (!name) throw noSuchOperation(id);
  const isIt = (candidate: Operation): boolean => candidate.id === id;
  const known = members.filter(({ index }) => index?.view(name)?.head.operations.some(isIt));
  const isPlain = known.length > 0 || members.length === 1;
  const places = isPlain
    ? [known[0] ?? caller]
    : (await askHolders(caller, name)).holders.map(({ context }) => context);
  for (const context of places) {
    const operation = (await (await requireReachable(context)).store.read(name))?.operations.find(isIt);
    if (operation) return { context, operation };
  }
  throw noSuchOperation(id);
}

export const environmentMethods = {
  list: listWithUnmanaged,
  async status(context, name) {
    const state = await (isManaged(name) ? status(context, name) : unmanagedStatus(context, name)).catch(
      (error: unknown) => explainLeftover(context, name, error),
    );
    // The name may have been launched again in another project since the permission was checked.
    requireOnEnvironment(context.actor, "read", name, state);
    if (state.status === "deleted" && context.served) state.branchDeleted = await isBranchDeleted(context, state);
    return redactState(context.actor, withClusterMarks(context, state));
  },
  history,
  drift,
  env: listEnv,
  compare,
  object: (context, name, ref) =>
    isManaged(name) ? liveObject(context, name, ref) : unmanagedObject(context, name, ref),
  async operation(caller, id) {
    const { actor } = caller;
    const { context, operation } = await findOperation(caller, id);
    if (actorMay(actor, "logs", EVERYWHERE)) return operation;
    const subject = (await subjectOf(context, operation.environment)) ?? EVERYWHERE;
    if (!actorMay(actor, "read", subject)) throw noSuchOperation(id);
    return redactOperation(actor, subject, operation);
  },
  async *logs(context, name, query) {
    for await (const lines of logs(context, name, query)) {
      const head = context.index?.view(name)?.head;
      if (head && !actorMay(context.actor, "logs", head)) throw noSuchEnvironment(name);
      yield lines;
    }
  },
  async *events(context, environment) {
    for await (const event of environment === undefined ? events(context) : environmentEvents(context, environment)) {
      const shown = await redactEvent(context, event);
      if (shown) yield shown;
    }
  },
  exec,
  portForward,
  plan: (context, request) =>
    planDeploy(context, request, previewClone).catch((error: unknown) =>
      explainLeftover(context, request.name ?? "", error),
    ),
  planTeardown: async (context, name) => ({
    ...(isManaged(name)
      ? await planTeardown(context, name).catch((error: unknown) => explainLeftover(context, name, error))
      : (await planUnmanagedTeardown(context, name)).plan),
    ...clusterField(context),
  }),
  cancel: cancelOperation,
  restart,
  shares: listShares,
  createShare,
  revokeShare,
} satisfies Partial<Methods>;
