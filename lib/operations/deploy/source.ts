import { componentsOf, hasComponents } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import type { Context } from "@/lib/operations/context";
import { requireRevision } from "@/lib/operations/records";
import { bringsManifests, takesRevision, type Target } from "@/lib/operations/target";
import { CapabilityReader } from "@/lib/manifests/helm/capabilities";
import type { ReleaseInput } from "@/lib/manifests/helm/release";
import { render, type ManifestSource } from "@/lib/manifests/render";
import { mergeFindings, type Problem } from "@/lib/model/problem";
import type { DeployRequest, ManifestFile } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import { cacheKeepsVanishing } from "@/lib/sources/git/errors";
import type { Checkout } from "@/lib/sources/source";
import type { EnvironmentRecord } from "@/lib/store/record";
import { allowancesAsked } from "./allow-block";
import { renderCheckout } from "./checkout";
import { commitRangesOf } from "./commits";
import { checkComponentRequest } from "./component-refs";
import { resolveComponents } from "./components";
import type { Rendered } from "./draft";
import { imageComponentsOf, imagesStillBuilt } from "./image-components";
import { releaseOf, storedRelease } from "./release";
import {
  storedInputs,
  addressVariables,
  builtInsOf,
  componentVariables,
  parametersInSecrets,
  unreadWarnings,
  withoutVariables,
} from "./variables";
import { parametersOf, refuseForkInDisguise } from "./trust";

async function fromRevision(
  context: Context,
  request: DeployRequest,
  target: Target,
  record: EnvironmentRecord,
): Promise<Rendered> {
  const current = (request.revision ?? record.revision) === record.revision;
  const stored = (current && target.previous) || (await requireRevision(context, record, request.revision));
  const origin = current ? record : stored;
  const commit = request.commit ?? origin.commit;
  return {
    ...storedInputs(request, target, stored),
    stored,
    commit,
    source: origin.source,
    components: origin.components,
    imageComponents: stored.imageComponents,
    warnings: [],
    blockers: [],
    commitMessage: commit === origin.commit ? origin.commitMessage : null,
    ...(await storedRelease(context, request, target, stored)),
    images: request.options?.images ?? {},
    helm: stored.helm,
    files: stored.files,
    uploaded: record.uploaded,
    rollbackOf: current ? undefined : stored.revision,
  };
}

type Fetched = Pick<Rendered, "commit" | "commitMessage" | "source" | "components"> & {
  checkout?: Checkout;
  warnings?: Problem[];
};

async function fetchComponents(
  context: Context,
  request: DeployRequest,
  target: Target,
  project: Project,
): Promise<Fetched> {
  const resolved = await resolveComponents(context, request, target, project);
  const { commit = null, commitMessage = null } = resolved.source ?? {};
  const checkout = bringsManifests(request)
    ? undefined
    : await context.projects.checkout(project, { commit: commit ?? undefined }, context.signal);
  return { ...resolved, checkout, commit, commitMessage };
}

async function fetchSource(context: Context, request: DeployRequest, target: Target): Promise<Fetched> {
  const { project, branch, record } = target;
  const withComponents = project && hasComponents(project) ? project : undefined;
  checkComponentRequest(request, withComponents ? componentsOf(withComponents).map(({ name }) => name) : []);
  if (withComponents) return fetchComponents(context, request, target, withComponents);
  const last = record?.commit ?? null;
  if (bringsManifests(request) || !project) {
    const commit = request.commit ?? last;
    return { commit, commitMessage: commit === last ? (record?.commitMessage ?? null) : null };
  }
  const checkout = await context.projects.checkout(
    project,
    { branch: branch ?? undefined, commit: request.commit },
    context.signal,
  );
  await refuseForkInDisguise(context, target, request.commit, checkout);
  return { checkout, commit: checkout.commit ?? last, commitMessage: checkout.message };
}

/** Another environment's files, in the place of those that the request stands for. */
export interface Repeating {
  record: EnvironmentRecord;
  /** Absent if the record's commit has them. */
  files?: ManifestFile[];
  release?(usual: ReleaseInput): ReleaseInput;
}

async function fetchRepeated(
  { projects, signal }: Context,
  { project }: Target,
  { record }: Repeating,
): Promise<Fetched> {
  const { commit, commitMessage, source, components, uploaded } = record;
  const checkout =
    project && !uploaded ? await projects.checkout(project, { commit: commit ?? undefined }, signal) : undefined;
  return { checkout, commit, commitMessage, source, components };
}

export async function fromSource(
  context: Context,
  request: DeployRequest,
  target: Target,
  { repeating, listsCommits }: { repeating?: Repeating; listsCommits?: boolean },
  triesLeft = 2,
): Promise<Rendered> {
  const { project, previous } = target;
  const capabilities = new CapabilityReader(context.cluster, target.stack.name);
  const fetched = await (repeating ? fetchRepeated(context, target, repeating) : fetchSource(context, request, target));
  const { checkout, commit, commitMessage, source, components } = fetched;
  const { values: parameters, secretNames: secretParameters, blockers, warnings } = parametersOf(target, request);
  const builtIn = builtInsOf(target, commit);
  const ofComponents = componentVariables(components);
  // A deploy's own address stays until another is given. Giving the project's goes back to following that.
  const url = request.url === project?.url && request.url ? undefined : (request.url ?? previous?.url);
  const template = url ?? project?.url ?? previous?.variables.URL;
  const address = addressVariables(template, { ...builtIn, ...parameters, ...ofComponents }, secretParameters);
  const variables = { ...builtIn, ...address, ...parameters, ...ofComponents };

  const repeats = !request.project && !bringsManifests(request);
  // An image was built from one commit. A redeploy of that commit keeps it, and any other commit has its own.
  const images = request.options?.images ?? (repeats && previous ? imagesStillBuilt(previous, fetched) : {});
  const helm = request.options?.helm ?? (repeats ? previous?.helm : undefined);
  const inputs = {
    commit,
    commitMessage,
    source,
    components,
    parameters,
    secretParameters,
    parametersInSecrets: previous?.parametersInSecrets ?? [],
    variables,
    url,
    images,
    helm,
    uploaded: bringsManifests(request),
  };
  const addresses = [...(project?.allow.addresses ?? []), ...(request.options?.allowAddresses ?? [])];
  const spent = { milliseconds: 0 };
  const environment = releaseOf(context, request, target, inputs);
  let listing: Rendered["listing"];
  const meanwhile = (): void => void (listing ??= commitRangesOf(context, target, inputs));
  const renderFrom = (from: ManifestSource): ReturnType<typeof render> =>
    render(context.cluster, from, variables, {
      project: project?.helm,
      values: helm,
      report: (detail) => context.report({ type: "step", step: { name: "fetch", state: "running", detail } }),
      addresses,
      spent,
      meanwhile: listsCommits ? meanwhile : undefined,
      capabilities,
      environment: repeating?.release?.(environment) ?? environment,
    });
  const files = repeating ? repeating.files : request.files;
  const rendered = await (project && checkout
    ? renderCheckout(context, project, checkout, addresses, (from) =>
        renderFrom(files ? { files, root: from.root } : from),
      )
    : renderFrom(files ? { files } : { paths: request.paths ?? [] }));
  if (!rendered) {
    if (triesLeft === 0) throw cacheKeepsVanishing();
    return fromSource(context, request, target, { repeating, listsCommits }, triesLeft - 1);
  }
  const { manifests, release, installOnly, tests, exposed, use } = rendered;
  // What could not be read may be what reads a variable.
  const unread = rendered.blockers.length > 0 ? [] : unreadWarnings(request, target, use.mentioned);
  return {
    ...inputs,
    ...mergeFindings(
      { warnings },
      { warnings: fetched.warnings },
      rendered,
      { warnings: unread },
      { warnings: environment.view.warnings },
    ),
    ...(blockers.length > 0 && { ...mergeFindings({ blockers }, allowancesAsked(rendered)), unfilled: true }),
    manifests: components ? manifests.map((manifest) => withoutVariables(manifest, ofComponents)) : manifests,
    imageComponents: imageComponentsOf(
      [...manifests, ...installOnly],
      { ...project?.images, ...images },
      variables,
      fetched,
    ),
    files: checkout && project && "git" in project.source && !files ? undefined : rendered.files,
    release,
    installOnly,
    tests,
    exposed,
    listing,
    parametersInSecrets: parametersInSecrets(target, parameters, use.inSecrets),
  };
}

/** Fetches and renders: the given files, else a stored revision, else the project's branch. */
export function renderTarget(
  context: Context,
  request: DeployRequest,
  target: Target,
  listsCommits: boolean,
): Promise<Rendered> {
  const { record } = target;
  return record && takesRevision(request, record)
    ? fromRevision(context, request, target, record)
    : fromSource(context, request, target, { listsCommits });
}

export function describeSource({ stored, commit, source, components, uploaded }: Rendered): string {
  if (stored) return `Read revision ${stored.revision}`;
  if (components) {
    const named = source?.origin === "branch" ? [...components, source] : components;
    return `Fetched ${enumerate(named.map((each) => `${each.name} ${shortCommit(each.commit)}`))}`;
  }
  return commit && !uploaded ? `Fetched ${shortCommit(commit)}` : "Read the manifests";
}
