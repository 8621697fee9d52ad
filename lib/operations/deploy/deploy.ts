import { keyOf } from "@/lib/kube/object";
import type { Context } from "@/lib/operations/context";
import { noSuchEnvironment } from "@/lib/operations/records";
import { moveProvenance } from "@/lib/operations/recover/provenance";
import type { Acted, Planned } from "@/lib/operations/runner/definition";
import type { Journal } from "@/lib/operations/runner/journal";
import { startOperation } from "@/lib/operations/runner/runner";
import type { RevisionStager } from "@/lib/operations/runner/speculation";
import type { Started } from "@/lib/operations/runner/started";
import { nameOf } from "@/lib/operations/target";
import { afterTeardown } from "@/lib/operations/teardown/settle";
import type { Operation } from "@/lib/model/operation";
import type { DeployOptions, DeployRequest } from "@/lib/model/request";
import type { Decision } from "@/lib/stack/plan/step";
import type { EnvironmentRecord } from "@/lib/store/record";
import { withinCaps } from "./caps";
import { refuseUnlessClear } from "./consent";
import type { Draft } from "./draft";
import { followToVerdict } from "./follow";
import { beginIntent, intentOf, replanOptions, type Begun } from "./intent";
import { draftDeploy } from "./plan";
import { afterImages } from "./replan";
import { refuseUnlessApproved } from "./trust";
import { applyAndPrune } from "./writes";
import { trackedFor, withWritten } from "./written";

/** A pipeline may tear an environment down without waiting and launch it again at once. */
const TEARDOWN_TIMEOUT_MS = 60_000;

export async function carryOutDeploy(
  acting: Context,
  planned: Draft,
  options: DeployOptions,
  journal: Journal,
  record: EnvironmentRecord,
): Promise<Acted> {
  const waitFor: Context["waitFor"] = async (causes) =>
    acting.waitFor?.(causes?.map((cause) => planned.redactor.problem(cause)));
  const draft = await afterImages({ ...acting, waitFor }, planned, options, record, journal);
  const written = await applyAndPrune({ ...acting, waitFor }, draft, record.rollout.policy, journal);
  // A second plan finds the new branch in the record already.
  await moveProvenance(acting.cluster, { ...draft, target: planned.target }, written);
  const change = (current: EnvironmentRecord): EnvironmentRecord => withWritten(current, draft, written);
  const isTracked = (one: Decision): boolean => trackedFor(one, written.applied.get(keyOf(one.ref)), []).length > 0;
  const idle = !record.rollout.checks && !draft.decisions.some(isTracked);
  return { problems: written.problems, outcome: idle ? "ready" : undefined, change };
}

/** `options` are for planning it again, after a wait for its images. */
export function plannedDeploy(
  draft: Draft,
  options: DeployOptions,
  journal: Journal,
  details: Planned["details"],
  intend: (locked: Context, operation: Operation) => Promise<EnvironmentRecord>,
): Planned {
  let record: EnvironmentRecord | undefined;
  return {
    plan: draft.plan,
    details,
    firstStep: { name: "apply", detail: "Applying" },
    intend: async (locked, operation) => (record = await intend(locked, operation)),
    act: (acting) =>
      record
        ? carryOutDeploy(acting, draft, options, journal, record)
        : Promise.reject(noSuchEnvironment(draft.plan.environment)),
    tidy: async ({ store }) => record && store.revisions.dropOld(record),
    follow: { detail: "Rolling out", run: followToVerdict },
  };
}

/** Fetch, render, prepare, plan, apply, prune, follow. `instead` plans a request that is no ordinary deploy. */
export async function beginDeploy(
  caller: Context,
  request: DeployRequest,
  instead?: (context: Context, request: DeployRequest, journal: Journal) => Promise<Planned | undefined>,
): Promise<Started> {
  async function plan(context: Context, journal: Journal, stage?: RevisionStager): Promise<Planned> {
    const other = await instead?.(context, request, journal);
    if (other) return other;
    let begun: Begun | undefined;
    const draft = await draftDeploy(context, request, journal, {
      purpose: "deploy",
      beside: (prepared) => (begun = beginIntent(context, prepared, journal, stage)),
    });
    refuseUnlessClear(draft.plan, request.digest);
    refuseUnlessApproved(draft.plan, request.options?.approve);
    const { details, store } = await intentOf(context, request, draft, journal, { begun });
    const options = { ...replanOptions(request), reset: request.options?.reset };
    return plannedDeploy(draft, options, journal, details, (locked, operation) =>
      withinCaps(locked, draft, (counted) => store(counted, operation)),
    );
  }
  const environment = nameOf(caller, request);
  const start = (): Promise<Started> => startOperation(caller, { environment, preempts: true, speculates: true, plan });
  // A deploy that is meant for the environment that is going has nothing to wait for.
  return caller.preconditions?.id ? start() : afterTeardown(caller, environment, TEARDOWN_TIMEOUT_MS, start);
}
