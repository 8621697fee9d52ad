import type { BulkItem, Reviewed } from "@/lib/model/bulk";
import { refuse } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";
import { awaitsConsent, changesCluster } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";
import { begin } from "@/lib/operations/begin";
import type { Context } from "@/lib/operations/context";
import { planDeploy } from "@/lib/operations/deploy/preview";
import { readLeftover } from "@/lib/operations/recover/leftover";
import { selectorFor, wasMadeFor } from "@/lib/stack/leftover";
import type { Lister } from "@/lib/stack/listing";
import { namespacesInUse } from "@/lib/unmanaged/leftovers";
import { noSuchTarget, targetOf } from "@/lib/unmanaged/target";
import { withUnmanagedIndex } from "@/lib/unmanaged/unmanaged-index";

const BRANCHES_MS = 30_000;

function cannotRecover(message: string): never {
  return refuse("blocked", "blocked", message, "");
}

/** For objects without provenance: the project and branch that this name is made for. */
function branchNamed(context: Context, name: string): Promise<{ project: string; branch: string } | undefined> {
  return withUnmanagedIndex(context, async ({ remotes }) => {
    await remotes.refresh(BRANCHES_MS);
    return remotes.branchNamed(name);
  });
}

/** The launch that brings a leftover back as it last ran. */
async function launchOf(
  context: Context,
  given: string,
  lister: Lister,
): Promise<{ request: DeployRequest & { name: string }; asleep: boolean }> {
  const target = originOf(given) === "leftover" ? targetOf(given, []) : undefined;
  if (target?.type !== "leftover") cannotRecover("It is no leftover.");
  const name = target.environment;
  const record = await context.store.read(name);
  if (record && record.intent !== "deleted") cannotRecover(`${name} has a record again.`);
  const named = { name, controlNamespace: context.store.namespace };
  const { objects } = await lister.all({ labelSelector: selectorFor(named), fallback: namespacesInUse(context) });
  const seen = objects.find((object) => wasMadeFor(named, object));
  if (!seen) throw noSuchTarget(given);
  const { provenances, asleep } = await readLeftover(context, name, seen);
  const [last] = provenances;
  const again = `Deploy ${name} again as before, with \`--adopt\`.`;
  if (last?.brought) cannotRecover(`Its deploy brought files, images or values, which went with the record. ${again}`);
  const { project, branch } =
    last ?? (await branchNamed(context, name)) ?? cannotRecover(`Nothing shows its project and branch. ${again}`);
  const commits = last?.commits ? { commits: last.commits } : { commit: last?.commit ?? undefined };
  const request = { name, project, branch: branch ?? undefined, ...commits };
  return { request: { ...request, cloneFrom: null, preconditions: { id: null } }, asleep };
}

/** A recovery's stamp is the digest of its launch. */
export async function reviewRecovery(context: Context, name: string, lister: Lister): Promise<Partial<Reviewed>> {
  const { request, asleep } = await launchOf(context, name, lister);
  const plan = await planDeploy({ ...context, store: context.store.previewing(), guard: {} }, request);
  const { project, branch, blockers, changes, warnings } = plan;
  const launch = "Launch its branch, and see the preview.";
  const refusal = blockers[0]
    ? `${blockers[0].message} ${launch}`
    : !plan.recovers
      ? `Its objects are not where ${project} deploys now.`
      : changes.some(awaitsConsent) && `It needs consent. ${launch}`;
  if (refusal) return { project, branch, refusal };
  const changed = changes.filter(changesCluster).map(({ action, kind, name }) => `${action} ${kind}/${name}`);
  return { project, branch, stamp: plan.digest, warnings, changes: changed, ...(asleep && { asleep }) };
}

export async function recoverItem(
  context: Context,
  name: string,
  digest: string,
  lister: Lister,
): Promise<Pick<BulkItem, "state" | "detail">> {
  const { request, asleep } = await launchOf(context, name, lister);
  const started = await begin(context, { type: "deploy", request: { ...request, digest } });
  const { operation, problems } = await started.until("applied");
  if (operation.outcome === "failed") return { state: "failed", detail: problems[0]?.message };
  if (!asleep) return { state: "done" };
  const sleep = {
    type: "sleep",
    name: request.name,
    request: { reason: "It was asleep before its recovery" },
  } as const;
  const slept = await (await begin(context, sleep)).until("applied");
  return { state: "done", detail: slept.problems[0]?.message ?? "It is asleep, as it was." };
}
