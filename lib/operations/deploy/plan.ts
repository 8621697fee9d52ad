import { labelOf } from "@/lib/kube/object";
import type { Manifest } from "@/lib/manifests/manifest";
import type { Context } from "@/lib/operations/context";
import { clusterField } from "@/lib/operations/clusters";
import { cloneFindings } from "@/lib/operations/clone/rules";
import { withoutRuns } from "@/lib/operations/clone/steps";
import { planChecks } from "@/lib/operations/checks/plan";
import type { Journal } from "@/lib/operations/runner/journal";
import { allowancesOf, imagesOf, namespaceMetadataOf, ownNamespace } from "@/lib/operations/project-rules";
import { resolveTarget, withRollbackTarget, type Target } from "@/lib/operations/target";
import { changesCluster, type ObjectRef } from "@/lib/model/plan";
import { mergeFindings } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { count } from "@/lib/model/text";
import { planCopies } from "@/lib/stack/copies/plan";
import { checkNamespace } from "@/lib/stack/plan/namespace";
import { planStack, type StackPlan } from "@/lib/stack/plan/plan-stack";
import type { PlanOptions } from "@/lib/stack/plan/step";
import { prepare, type Preparation } from "@/lib/stack/prepare/prepare";
import { planReset } from "@/lib/stack/reset/plan";
import { secretValuesOf } from "@/lib/store/secret-parameters";
import { launchOrRecover, type Sighting } from "@/lib/operations/recover/launch";
import { addProvenance } from "@/lib/operations/recover/provenance";
import { asRecovery, lostParameterFindings, unattendedBlockers, withoutPastJobs } from "@/lib/operations/recover/steps";
import { halfCopyBlockers } from "@/lib/operations/recover/unfinished";
import { wasMadeFor } from "@/lib/stack/leftover";
import { keepStamps, redeploysIn, withLiveStamps } from "@/lib/stack/prepare/kept-stamps";
import { allowancesAsked, allowBlock } from "./allow-block";
import { commitRangesOf } from "./commits";
import { boundsOf } from "./confinement";
import { consentFor, isConsentGiven } from "./consent";
import { wantedCopies } from "./copies";
import type { Draft, Prepared, Rendered } from "./draft";
import { withEnv } from "./env";
import { gateRulesOf, routesOf } from "./gate";
import { planHooks, planTestHooks } from "./hooks";
import { combinedCommit, commitOfImage } from "./image-components";
import { addressOf } from "./intent";
import { foreignOwnerCheck } from "./neighbours";
import { blockersAhead, effectsOf, outcomeFindings, ruleFindings } from "./objections";
import { checkNameIsFree, checkProjectCluster } from "./placement";
import { publicPlan } from "./public-plan";
import { EnvironmentRegistries } from "./registries";
import { asInstall } from "./release";
import { branchTags, imageResolver, takesDigests } from "./resolve-images";
import { describeSource, renderTarget } from "./source";
import { prefetchLive } from "./prefetch";
import { neighbourBlockers } from "./trust";

function planOptions(
  context: Context,
  { options = {} }: DeployRequest,
  { stack, record }: Target,
): Omit<PlanOptions, "key" | "complete" | "confinement" | "refused"> {
  const { adopt = false, adoptSelector, resetDrift = false, prune = true } = options;
  const finishedJobs = new Map(
    record?.rollout.tracked.flatMap(({ uid, finished }) => (finished ? [[uid, finished]] : [])),
  );
  const isHeldByOther = foreignOwnerCheck(context, stack);
  return { adopt, adoptSelector, resetDrift, prune, finishedJobs, isHeldByOther, now: context.clock.now() };
}

/** What a draft takes over from the record's newest operation, which it carries on with. */
interface Resuming {
  /** All the consents that it has. */
  consents: string[];
  /** The digests that its wait for images ended with. */
  arrived?: Record<string, string>;
}

interface PurposeTraits {
  /** The plan and the revision list the commits that they bring. */
  listsCommits: boolean;
  /** All its objects are applied, so they get today's gate and the project's checks. */
  rollsOut: boolean;
  /** Half a copy blocks it, and a missing `cloneFrom` is a warning. */
  heedsClone: boolean;
}

const purposes = {
  deploy: { listsCommits: true, rollsOut: true, heedsClone: true },
  resume: { listsCommits: false, rollsOut: true, heedsClone: true },
  clone: { listsCommits: false, rollsOut: true, heedsClone: false },
  /** Only the test hooks are carried out. */
  test: { listsCommits: false, rollsOut: false, heedsClone: true },
  /** Only one Job is carried out. */
  run: { listsCommits: false, rollsOut: false, heedsClone: true },
  /** It is never carried out. */
  drift: { listsCommits: false, rollsOut: false, heedsClone: false },
} satisfies Record<string, PurposeTraits>;

type Drafting =
  /** `beside` is called as the dry runs begin, unless the plan is blocked already. */
  | { purpose: "deploy"; beside?(prepared: Prepared): void }
  | { purpose: "test" | "drift" }
  | ({ purpose: "resume" } & Resuming)
  /** `render` is for a clone's first deploy. */
  | { purpose: "clone"; render?(target: Target): Promise<Rendered> }
  /** `runs` are planned beside the revision's objects. */
  | { purpose: "run"; runs: Manifest[] };

/** Fetch, render, prepare and plan. It writes nothing but what the plan lists as `created`. */
export async function draftDeploy(
  context: Context,
  asked: DeployRequest,
  journal: Pick<Journal, "note">,
  drafting: Drafting = { purpose: "deploy" },
): Promise<Draft> {
  const request = await withRollbackTarget(context, asked);
  const target = await resolveTarget(context, request);
  const draft = (of: Target): Promise<Sighting> => draftFor(context, request, of, journal, drafting);
  if (target.record) return draft(target);
  const isClone = drafting.purpose === "clone";
  // A clone is made in its source's cluster.
  if (!isClone) checkProjectCluster(context, target.project);
  await checkNameIsFree(context, target.stack.name);
  return (
    (await launchOrRecover(context, request, target, draft, isClone)) ??
    draftDeploy({ ...context, store: context.store.within(undefined) }, request, journal, drafting)
  );
}

async function draftFor(
  context: Context,
  request: DeployRequest,
  found: Target,
  journal: Pick<Journal, "note">,
  drafting: Drafting,
): Promise<Sighting> {
  const { purpose } = drafting;
  const { listsCommits, rollsOut, heedsClone } = purposes[purpose];
  const resumes = purpose === "resume" ? drafting : undefined;
  const { cluster } = context;
  const options = request.options ?? {};
  const target = { ...found };
  const { record, project, leftover } = target;
  const prefetched = prefetchLive(context, target);

  journal.note("fetch", "running", "Fetching");
  const cloned = purpose === "clone" ? drafting.render?.(target) : undefined;
  const rendered = withEnv(await (cloned ?? renderTarget(context, request, target, listsCommits)), request, target);
  if (resumes && record?.operations[0]?.type === "rollback") rendered.rollbackOf = rendered.stored?.rollbackOf;
  if (purpose === "test") rendered.manifests.push(...(rendered.tests ?? []));
  if (purpose === "run") rendered.manifests.push(...drafting.runs);
  journal.note("fetch", "done", describeSource(rendered));
  const commits = listsCommits ? (rendered.listing ?? commitRangesOf(context, target, rendered)) : undefined;

  journal.note("plan", "running", "Planning");
  const live = prefetched();
  const created: ObjectRef[] = [];
  const key = (await live.key) ?? (await context.store.key((ref) => created.push(ref)));
  const bounds = boundsOf(context, target, rendered, purpose === "drift");
  const allow = allowancesOf(request, target, bounds.manifests ? undefined : rendered.stored);
  const redeploys = (record?.redeploys ?? (leftover ? redeploysIn(await live.held) : 0)) + (options.redeploy ? 1 : 0);
  const registries = new EnvironmentRegistries(context, target, wantedCopies(target), options.allowAddresses);
  const occasion = { request, target, rendered, registries, resumes };
  const preparation: Preparation = {
    key,
    commit: combinedCommit(rendered),
    commitOf: rendered.components && ((image) => commitOfImage(image, rendered, rendered)),
    redeploys,
    allow,
    images: imagesOf(target, rendered),
    confinement: bounds.manifests,
    gate: gateRulesOf(context, target, !rollsOut),
    env: rendered.env,
    running: record?.commit === rendered.commit ? target.previous?.manifests : undefined,
    movingTags: branchTags(target, rendered),
    resolveImages: imageResolver(context, occasion),
  };
  const { desired, refused, images, ...prepared } = await prepare(
    cluster,
    rendered.manifests,
    found.stack,
    preparation,
  );
  if (leftover) target.stack = withLiveStamps(found.stack, desired, await live.held, key);
  const { stack } = target;
  keepStamps(stack, desired);
  const install =
    rendered.installOnly.length > 0 ? await prepare(cluster, asInstall(rendered), stack, preparation) : undefined;
  const installOnly = install?.desired.map(({ manifest }) => manifest).filter(({ only }) => only === "install") ?? [];
  const namespaceMetadata = namespaceMetadataOf(target, rendered);
  const all = [...ownNamespace(target, namespaceMetadata), ...desired];
  addProvenance(context, target, rendered, all);

  const home = checkNamespace(stack, await live.home, allow);
  const housed = home.blockers.length === 0;
  // An object that could not be read is not in `desired`, and must not show as one that has left the manifests.
  const complete = rendered.blockers.length + prepared.blockers.length === 0;
  const planning = {
    ...planOptions(context, request, target),
    key,
    complete,
    refused,
    tests: new Set(options.reset ? [] : rendered.tests?.map(({ object }) => labelOf(object))),
    confinement: bounds.liveObjects,
  };
  const inputs = {
    target,
    rendered,
    desired,
    installOnly,
    allow,
    namespaceMetadata,
    gate: preparation.gate,
    redeploys,
    key,
    images: {
      digests: takesDigests(occasion) ? { ...install?.images.digests, ...images.digests } : undefined,
      awaited: images.awaited.length > 0 ? images.awaited : undefined,
    },
    registries,
    redactor: (await live.redactor).with(secretValuesOf(rendered)),
  };
  const isClear = complete && housed;
  if (isClear && purpose === "deploy") drafting.beside?.({ ...inputs, commits });
  const manifests = desired.map(({ manifest }) => manifest);
  const planObjects = async (): Promise<StackPlan> =>
    housed && !rendered.unfilled && desired.length + refused.length > 0
      ? planStack(cluster, stack, all, { home: home.live, held: await live.held }, planning)
      : { decisions: [], removals: [], warnings: [], blockers: [] };
  const outcomes = await live.copies;
  // Most deploys prune nothing, so what would come of that is found beside the dry runs.
  const unpruned = { copies: outcomes.filter((outcome) => "copy" in outcome), pruned: [] };
  const [usual, expected, { checks, ...unaskable }] = await Promise.all([
    planObjects(),
    isClear ? outcomeFindings(context, inputs, unpruned, bounds.manifests) : undefined,
    complete && rollsOut
      ? planChecks(context, target, { address: addressOf(inputs), manifests, confinement: bounds.manifests })
      : { checks: undefined },
  ]);
  const resets = options.reset && record && complete && usual.decisions.length > 0;
  const copying = { wanted: wantedCopies(target), outcomes, before: record?.copies ?? [] };
  const steps = await planCopies(cluster, stack, resets ? await planReset(cluster, stack, usual) : usual, copying);
  if (leftover) steps.decisions = withoutPastJobs(steps.decisions, { target, rendered, key }, planning.now);
  const planned = {
    ...inputs,
    removals: steps.removals,
    copies: steps.copies,
    commits: (await commits) ?? {},
    ...(purpose === "test" ? planTestHooks(steps, target) : planHooks(steps, target, rendered, options)),
    ...(rendered.cloned && {
      decisions: withoutRuns(stack, steps.decisions, key, planning.now),
      hooksDue: "install" as const,
    }),
  };

  const withRefused = { ...planned, desired: [...desired, ...refused] };
  const rules = await ruleFindings(context, withRefused);
  if (complete) rules.blockers.push(...neighbourBlockers(target, steps.decisions));
  const effects = effectsOf(planned);
  const outcome = !expected
    ? await blockersAhead(context, planned, refused, { housed, confinement: bounds.manifests })
    : effects.pruned.length > 0
      ? await outcomeFindings(context, planned, effects, bounds.manifests)
      : expected;
  const findings = mergeFindings(
    home,
    rendered,
    rendered.unfilled ? allowancesAsked(prepared) : prepared,
    steps,
    rules,
    outcome,
    unaskable,
    heedsClone ? cloneFindings(target, request) : {},
    { blockers: [...halfCopyBlockers(planned), ...unattendedBlockers(context, planned)] },
    lostParameterFindings(context, request, planned),
  );
  const plan = await publicPlan(
    planned,
    all,
    findings,
    (step, consent) =>
      resumes ? resumes.consents.includes(consentFor(step, consent)) : isConsentGiven(step, consent, options, project),
    cluster.signal,
  );
  const allowYaml = allowBlock(target, plan.blockers, context.served);
  if (allowYaml) plan.allowYaml = allowYaml;
  Object.assign(plan, clusterField(context));
  if (planned.commits.plan) plan.commits = planned.commits.plan;
  if (created.length > 0) plan.created = created;
  const met =
    record || leftover ? [] : [stack.ownsNamespace ? home.live : undefined, ...usual.decisions.map((one) => one.live)];
  const sighted = met.find((one) => wasMadeFor(stack, one));
  // A recovery's plan follows.
  if (sighted) journal.note("plan", "running", "Found a leftover");
  else if (plan.blockers.length > 0) journal.note("plan", "failed", `Found ${count(plan.blockers.length, "blocker")}`);
  else journal.note("plan", "done", `Planned ${count(plan.changes.filter(changesCluster).length, "change")}`);
  return { ...planned, checks, plan: asRecovery(plan, target), routes: routesOf(planned), sighted };
}
