import type { Context } from "@/lib/environments/context";
import type { Journal } from "@/lib/environments/operation/journal";
import {
  allowancesOf,
  imagesOf,
  namespaceMetadataOf,
  ownNamespace,
  rollbackWarnings,
} from "@/lib/environments/project-rules";
import { nameOf, resolveTarget, type Target } from "@/lib/environments/target";
import { afterTeardown } from "@/lib/environments/teardown/settle";
import { holdWarnings } from "@/lib/environments/upkeep/holds";
import { changesCluster, type Plan } from "@/lib/model/plan";
import { mergeFindings, type Findings, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { count } from "@/lib/model/text";
import { branchSlug } from "@/lib/projects/names";
import { refuseTakenHosts } from "@/lib/stack/confine/confine";
import { originOf } from "@/lib/stack/copies/copy";
import { planCopies, type CopyPlan } from "@/lib/stack/copies/plan";
import { outlineOf, withCopies } from "@/lib/stack/copies/present";
import { checkHome } from "@/lib/stack/plan/home";
import { planStack, type StackPlan } from "@/lib/stack/plan/plan-stack";
import { digestOf, present } from "@/lib/stack/plan/present";
import { keepGenerated } from "@/lib/stack/prepare/generated";
import { prepare, type Desired } from "@/lib/stack/prepare/prepare";
import { Redactor } from "@/lib/stack/redactor";
import { planReset } from "@/lib/stack/reset/plan";
import { findWarnings } from "@/lib/stack/warnings/find";
import type { Revision } from "@/lib/store/revision";
import { secretValuesOf } from "@/lib/store/store";
import { capBlockers } from "./caps";
import { boundsOf } from "./confinement";
import { consentFor, isConsentGiven } from "./consent";
import { controlBlockers } from "./control-namespace";
import { wantedCopies } from "./copies";
import { planHooks } from "./hooks";
import { heldByOtherCheck } from "./neighbours";
import { policyBlockers } from "./policies";
import { describeSource, renderTarget, type Rendered } from "./source";
import { needsApproval } from "./trust";

/** A plan, with the unredacted steps behind it and all that storing and applying it takes. */
export interface Draft
  extends Pick<Revision, "allow" | "namespaceMetadata">, Pick<StackPlan, "decisions" | "removals"> {
  plan: Plan;
  target: Target;
  rendered: Rendered;
  /** Without the environment's own namespace. */
  desired: Desired[];
  copies: CopyPlan;
  hooksDue?: "install" | "upgrade";
  redeploys: number;
  redactor: Redactor;
  key: string;
}

function tidy(problems: Problem[], redactor: Redactor): Problem[] {
  const distinct = new Map(problems.map((found) => [JSON.stringify([found.message, found.file, found.line]), found]));
  return [...distinct.values()]
    .sort((a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0))
    .map((found) => redactor.problem({ ...found, file: found.file || undefined }));
}

/**
 * Fetch, render, prepare and plan. It writes nothing, apart from the installation's key on first use. A draft that
 * `looksOnly` is never carried out. One that `resumes` the record's newest operation has that one's consents alone.
 */
export async function draftDeploy(
  context: Context,
  request: DeployRequest,
  journal: Pick<Journal, "note">,
  { looksOnly = false, resumes = false } = {},
): Promise<Draft> {
  const { cluster, store } = context;
  const options = request.options ?? {};
  const target = await resolveTarget(context, request);
  const { stack, record, project, branch } = target;

  journal.note("fetch", "running", "Fetching");
  const rendered = await renderTarget(context, request, target);
  if (resumes && record?.operations[0]?.type === "rollback") rendered.rollbackOf = rendered.stored?.rollbackOf;
  const { commit } = rendered;
  journal.note("fetch", "done", describeSource(rendered));

  journal.note("plan", "running", "Planning");
  const bounds = boundsOf(context, target, rendered, looksOnly);
  const allow = allowancesOf(request, target, bounds.manifests ? undefined : rendered.stored);
  const [key, home, known] = await Promise.all([
    store.key(),
    checkHome(cluster, stack, allow),
    record ? store.redactor(record) : new Redactor([]),
  ]);
  const redactor = known.with(secretValuesOf(rendered));
  const redeploys = (record?.redeploys ?? 0) + (options.redeploy ? 1 : 0);
  const { desired, ...prepared } = await prepare(cluster, rendered.manifests, stack, {
    ...{ key, commit, redeploys, allow, images: imagesOf(target, rendered) },
    confinement: bounds.manifests,
    movingTags: branch ? [branch, branchSlug(branch)] : [],
  });

  prepared.warnings.push(...(await keepGenerated(cluster, stack, desired, target.previous?.manifests, bounds.others)));

  const namespaceMetadata = namespaceMetadataOf(target, rendered);
  const all = [...ownNamespace(target, namespaceMetadata), ...desired];
  // An object that could not be read is not in `desired`, and must not show as one that has left the manifests.
  const complete = rendered.blockers.length + prepared.blockers.length === 0;
  const usual: StackPlan =
    home.blockers.length > 0 || desired.length === 0
      ? { decisions: [], removals: [], warnings: [], blockers: [] }
      : await planStack(cluster, stack, all, home.live, {
          ...{ key, complete, now: context.clock.now(), adoptSelector: options.adoptSelector },
          confinement: bounds.others,
          adopt: options.adopt ?? false,
          resetDrift: options.resetDrift ?? false,
          prune: options.prune ?? true,
          finishedJobs: new Map(
            record?.rollout.tracked.flatMap(({ uid, finished }) => (finished ? [[uid, finished]] : [])),
          ),
          isHeldByOther: heldByOtherCheck(store, stack),
        });
  const resets = options.reset && record && complete && usual.decisions.length > 0;
  const wanted = wantedCopies(target);
  const { removals, copies, ...planned } = await planCopies(
    cluster,
    stack,
    resets ? await planReset(cluster, stack, usual) : usual,
    { wanted, before: record?.copies ?? [] },
  );
  const { decisions, hooksDue } = planHooks({ ...planned, removals }, target, rendered, options);

  const findings: Findings = mergeFindings(home, rendered, prepared, planned, {
    warnings: [
      ...holdWarnings(stack.name, { hold: target.record?.hold }, context.clock.now()),
      ...rollbackWarnings(rendered, desired),
    ],
    blockers: [
      ...controlBlockers(context, stack, desired),
      ...(await capBlockers(context, target)),
      ...policyBlockers(stack, namespaceMetadata.policies, desired, allow.kinds),
    ],
  });
  if (complete && home.blockers.length === 0) {
    const copied = copies.steps.flatMap(({ copy, source }) =>
      source ? { object: outlineOf(copy, stack, source), file: "", lineOf: () => undefined } : [],
    );
    const manifests = [...desired.map(({ manifest }) => manifest), ...copied];
    const pruned = removals.filter(({ action }) => action === "delete").map(({ ref }) => ref);
    const found = await findWarnings(cluster, manifests, {
      environment: stack.name,
      namespace: stack.namespace,
      pruned,
    });
    const { warnings, blockers } = refuseTakenHosts(found, manifests, bounds.manifests);
    findings.warnings.push(...warnings);
    findings.blockers.push(...blockers);
  }

  const steps = [...decisions, ...removals];
  const shown = present(steps, {
    stack,
    redactor,
    isGiven: (step, consent) =>
      resumes
        ? record?.resumption?.consents?.includes(consentFor(step, consent)) === true
        : isConsentGiven(step, consent, options, project),
  });
  if (record?.intent === "sleeping") shown.summary.push(`Wakes ${stack.name}, which is asleep.`);
  // Only which copies there are counts, since rotation and other environments change them at any time.
  const subject = [stack.name, stack.namespace, commit, ...wanted.map(originOf)];
  const plan: Plan = {
    ...{ environment: stack.name, namespace: stack.namespace, project: target.projectName, branch, commit },
    previousCommit: record?.commit ?? null,
    launch: !record,
    ...(needsApproval(target, rendered) && { needsApproval: true }),
    digest: digestOf(key, subject, all, steps),
    ...withCopies(shown, copies.steps, stack),
    warnings: tidy(findings.warnings, redactor),
    blockers: tidy(findings.blockers, redactor),
  };
  if (plan.blockers.length > 0) journal.note("plan", "failed", `Found ${count(plan.blockers.length, "blocker")}`);
  else journal.note("plan", "done", `Planned ${count(plan.changes.filter(changesCluster).length, "change")}`);
  return {
    plan,
    target,
    rendered,
    desired,
    decisions,
    removals,
    copies,
    hooksDue,
    allow,
    namespaceMetadata,
    redeploys,
    redactor,
    key,
  };
}

export async function planDeploy(context: Context, request: DeployRequest): Promise<Plan> {
  const draft = (): Promise<Draft> => draftDeploy(context, request, { note: () => undefined });
  return (await afterTeardown(context, nameOf(context, request), 0, draft)).plan;
}
