import { unless } from "@/lib/kube/errors";
import { labelOf } from "@/lib/kube/object";
import { requestedBy } from "@/lib/kube/requests";
import { formatResource } from "@/lib/model/amounts";
import { allComponents } from "@/lib/model/component-commits";
import { refuse } from "@/lib/model/error";
import { forkNumber } from "@/lib/model/forge";
import { describeHold } from "@/lib/model/held";
import type { Plan } from "@/lib/model/plan";
import { mergeFindings, problem, type Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import type { Context } from "@/lib/operations/context";
import type { Draft, Rendered } from "@/lib/operations/deploy/draft";
import { draftDeploy } from "@/lib/operations/deploy/plan";
import { givenParameters } from "@/lib/operations/deploy/variables";
import type { Journal } from "@/lib/operations/runner/journal";
import type { Target } from "@/lib/operations/target";
import { NODE_NAME } from "@/lib/sandbox/node/pod";
import { checksum } from "@/lib/stack/checksum";
import { isLive } from "@/lib/store/record";
import { stopsWriters } from "./copy";
import { cloningOf, readOriginal, type Cloning, type Original } from "./original";
import { renderClone } from "./render";
import { surveyVolumes, type Volumes } from "./volumes";

export interface CloneDraft {
  plan: Plan;
  original: Original;
  /** The original's revision, under the clone's name. */
  first: { request: DeployRequest; draft: Draft };
  /** The branch that follows. It is planned as a launch, for its commits and its blockers, and never carried out. */
  upgrade?: { request: DeployRequest; draft: Draft };
}

export const unrecorded = { note: (): void => undefined };

/** What both deploys take from the original, under what the request and an earlier try of it have given. */
async function inherited(
  context: Context,
  { request, automatic }: Cloning,
  original: Original,
): Promise<DeployRequest> {
  const { record, revision } = original;
  const { name, project = record.project ?? undefined, options } = request;
  const stored = await context.store.read(name);
  const tried = stored && isLive(stored) ? stored : undefined;
  const other = [project ?? null, tried?.project].find((each) => each !== undefined && each !== record.project);
  if (other !== undefined) {
    const message = `${name} would be in another project than ${record.name}, and a clone never leaves its project.`;
    refuse("forbidden", "other-project", message, "Leave the project out, or give the clone another name.");
  }
  if (request.branch && !project)
    refuse(
      "invalid",
      "no-project",
      `${record.name} has no project, and so no branches.`,
      "Clone it, and deploy the clone with -f.",
    );
  // The fork's commit would come up first under that branch's name, and get what is withheld from a fork.
  if (request.branch && forkNumber(record.branch)) {
    const message = `${record.name} runs a fork's code, so its clone cannot become another branch's environment.`;
    refuse("forbidden", "fork-source", message, "Clone it without a branch, or launch the branch with empty volumes.");
  }
  const earlier = tried && (await context.store.revisions.read(tried));
  const values = Object.entries({
    ...revision.parameters,
    ...earlier?.parameters,
    ...givenParameters(request, revision),
  });
  const secret = [
    ...revision.secretParameters,
    ...(earlier?.secretParameters ?? []),
    ...Object.keys(request.secrets ?? {}),
  ];
  // An address that says nothing of the environment would be the original's.
  const url = revision.url?.includes("${") ? revision.url : revision.url?.split(record.name).join(name);
  return {
    name,
    project,
    namespace: request.namespace ?? (record.ownsNamespace || context.served ? undefined : record.namespace),
    parameters: Object.fromEntries(values.filter(([key]) => !secret.includes(key))),
    secrets: Object.fromEntries(values.filter(([key]) => secret.includes(key))),
    url: request.url ?? (url === revision.url && !url?.includes("${") ? undefined : url),
    labels: { ...(!automatic && (record.ownLabels ?? record.labels)), ...request.labels },
    ttl: request.ttl ?? (automatic ? undefined : (record.ttl ?? undefined)),
    options: { ...options, helm: options?.helm ?? (automatic ? undefined : revision.helm) },
  };
}

function holdBlockers({ clock }: Context, { request }: Cloning, original: Original, volumes: Volumes): Problem[] {
  const { name, hold } = original.record;
  const held = stopsWriters(original, volumes) && !request.options?.ignoreHold && describeHold({ hold }, clock.now());
  if (!held) return [];
  const message = `${name} is ${held}, and the copy would stop it for a while.`;
  const fix = `Ask them to release it, or to agree to \`offshoot clone ${name} NEW --ignore-hold\`.`;
  return [problem({ code: "source-held", message, fix })];
}

async function simulationBlockers({ cluster }: Context, { volumes }: Volumes): Promise<Problem[]> {
  const ref = { apiVersion: "v1", kind: "Node", name: NODE_NAME };
  const node = volumes.length > 0 ? await cluster.get(ref).catch(unless(403)) : undefined;
  if (!node?.metadata.labels?.["sandbox.offshoot.dev/simulated"]) return [];
  const message = "This cluster's pods are simulated, so its volumes hold no files and no pod can copy them.";
  return [problem({ code: "simulated", message, fix: "Try it on a real cluster." })];
}

/** The volumes as they are now, with all that stands in the way of their copy. */
export async function checkVolumes(
  context: Context,
  cloning: Cloning,
  original: Original,
  draft: Draft,
): Promise<Volumes> {
  const volumes = await surveyVolumes(context.cluster, original, draft);
  const blockers = [
    ...holdBlockers(context, cloning, original, volumes),
    ...(await simulationBlockers(context, volumes)),
  ];
  return { ...volumes, blockers: [...blockers, ...volumes.blockers] };
}

function summarise(original: Original, found: Volumes, upgrade: Plan | undefined): string[] {
  const { name, revision, intent } = original.record;
  const claims = found.volumes.map(({ from }) => from.claim);
  const size = formatResource(
    "storage",
    claims.reduce((sum, claim) => sum + requestedBy(claim).storage, 0),
  );
  const writers = enumerate(found.writers.map(labelOf));
  return [
    ...(stopsWriters(original, found)
      ? [
          `Stops ${writers} of ${name} for the copy, and starts ${found.writers.length > 1 ? "them" : "it"} again whatever happens.`,
        ]
      : []),
    claims.length > 0
      ? `Copies the data in ${enumerate(claims.map(({ metadata }) => metadata.name))}, up to ${size}${intent === "sleeping" ? `. ${name} stays asleep` : ""}.`
      : `${name} has no volume with data to copy.`,
    `Starts as revision ${revision} of ${name}, with its parameters and generated passwords. No install hook or Job runs over the copy.`,
    ...(upgrade
      ? [
          `Then deploys ${upgrade.branch}${upgrade.commit ? ` at ${shortCommit(upgrade.commit)}` : ""} as an upgrade, so its migrations run on the data.`,
        ]
      : []),
  ];
}

/** A Job that never succeeded has left its work undone in the data too. */
function unfinishedWarnings({ record }: Original): Problem[] {
  if (record.hooksDue === undefined && record.outcomes[record.revision] !== "failed") return [];
  const message = `The last deploy of ${record.name} has not succeeded. What its Jobs and hooks left undone is undone in the copy too.`;
  return [problem({ code: "source-failed", message, fix: "Mend that first, unless it is what you want to keep." })];
}

export async function draftFirst(
  context: Context,
  cloning: Cloning,
  original: Original,
  journal: Pick<Journal, "note">,
): Promise<CloneDraft["first"]> {
  const { record, revision } = original;
  const base = await inherited(context, cloning, original);
  const request = {
    ...base,
    branch: cloning.request.branch ?? record.branch ?? undefined,
    commit: record.commit ?? undefined,
    env: cloning.request.branch ? undefined : cloning.request.env,
    // No file is read. They say that this launch brings its manifests along.
    files: base.project ? undefined : [],
    options: { ...base.options, images: revision.images, helm: revision.helm, redeploy: undefined },
  };
  const render = (target: Target): Promise<Rendered> => renderClone(context, request, target, original, cloning);
  const draft = await draftDeploy(context, request, journal, { purpose: "clone", render });
  return { request, draft };
}

async function draftUpgrade(context: Context, cloning: Cloning, original: Original): Promise<CloneDraft["upgrade"]> {
  const { branch, commit, commits, components, files, paths, env } = cloning.request;
  if (!branch) return undefined;
  const overrides = allComponents(original.record).filter(({ origin }) => origin === "override");
  const standing = cloning.automatic ? [] : overrides.map((each) => [each.name, each.branch]);
  const cleared = overrides.map(({ name }) => [name, null]);
  const request = {
    ...(await inherited(context, cloning, original)),
    branch,
    commit,
    commits,
    files,
    paths,
    env,
    components: { ...Object.fromEntries([...cleared, ...standing]), ...components },
  };
  return { request, draft: await draftDeploy(context, request, unrecorded, { purpose: "clone" }) };
}

export async function draftClone(
  context: Context,
  cloning: Cloning,
  journal: Pick<Journal, "note">,
): Promise<CloneDraft> {
  const original = await readOriginal(context, cloning.from);
  const first = await draftFirst(context, cloning, original, journal);
  const upgrade = await draftUpgrade(context, cloning, original);
  const [own, next] = [first.draft.plan, upgrade?.draft.plan];
  const found = await checkVolumes(context, cloning, original, first.draft);
  // With an object missing from the plan, its claim would pass for one that the revision no longer has.
  if (own.blockers.length > 0) found.warnings = [];
  const { warnings, blockers } = mergeFindings(found, { warnings: unfinishedWarnings(original) }, own, next ?? {});
  const distinct = (problems: Problem[]): Problem[] => [...new Map(problems.map((one) => [one.message, one])).values()];
  const { id, name, revision } = original.record;
  const subject = [
    own.digest,
    next?.digest,
    id,
    revision,
    found.volumes.map(({ from }) => from.claim.metadata.uid).sort(),
  ];
  const plan: Plan = {
    ...own,
    ...(next && { commit: next.commit, source: next.source, components: next.components }),
    cloneOf: name,
    allowYaml: next?.allowYaml ?? own.allowYaml,
    digest: checksum(first.draft.key, subject).slice(0, own.digest.length),
    summary: [...summarise(original, found, next), ...own.summary],
    warnings: distinct(warnings).filter(
      ({ code, field = "" }) => code !== "unused-variable" || !(field in original.revision.parameters),
    ),
    blockers: distinct(blockers),
  };
  return { plan, original, first, upgrade };
}

/** The plan of a deploy that is a clone, and undefined for any other. */
export async function previewClone(context: Context, request: DeployRequest): Promise<Plan | undefined> {
  const cloning = await cloningOf(context, request);
  return cloning && (await draftClone(context, cloning, unrecorded)).plan;
}
