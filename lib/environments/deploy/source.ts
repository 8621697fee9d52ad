import type { Context } from "@/lib/environments/context";
import { requireRevision } from "@/lib/environments/records";
import { bringsManifests, takesRevision, type Target } from "@/lib/environments/target";
import { formatPath } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { render, type ManifestSource } from "@/lib/manifests/render";
import { fillText } from "@/lib/manifests/variables";
import { OffshootError, refuse } from "@/lib/model/error";
import { HIDDEN } from "@/lib/model/plan";
import { mergeFindings, type Findings } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate, shortCommit } from "@/lib/model/text";
import { branchSlug } from "@/lib/projects/names";
import type { Checkout } from "@/lib/projects/source";
import { citedFields } from "@/lib/rollout/cited";
import type { EnvironmentRecord } from "@/lib/store/record";
import type { Revision, StoredManifest } from "@/lib/store/revision";
import { parametersOf, refuseForkInDisguise } from "./trust";

type Inputs =
  "commit" | "commitMessage" | "parameters" | "secretParameters" | "variables" | "images" | "helm" | "rollbackOf";

/** A deploy's manifests, and all that went into them. */
export interface Rendered extends Findings, Pick<Revision, Inputs> {
  manifests: Manifest[];
  uploaded: boolean;
  /** The stored revision that they were taken from, whose images are final already. */
  stored?: Revision;
}

export function toStored(manifest: Manifest): StoredManifest {
  const lines = citedFields(manifest.object).flatMap((path) => {
    const line = manifest.lineOf(path);
    return line === undefined ? [] : [[formatPath(path), line] as const];
  });
  const { object, file, generated } = manifest;
  return { object, file, line: manifest.lineOf([]), lines: Object.fromEntries(lines), generated };
}

export function fromStored({ object, file, line, lines, generated }: StoredManifest): Manifest {
  return { object, file, generated, lineOf: (path) => lines[formatPath(path)] ?? line };
}

async function fromRevision(
  context: Context,
  request: DeployRequest,
  target: Target,
  record: EnvironmentRecord,
): Promise<Rendered> {
  const current = (request.revision ?? record.revision) === record.revision;
  const stored = (current && target.previous) || (await requireRevision(context, record, request.revision));
  const changed = Object.entries(request.parameters ?? {})
    .filter(([name, value]) => value !== HIDDEN && String(value) !== stored.parameters[name])
    .map(([name]) => name);
  if (changed.length > 0) {
    const message = `Revision ${stored.revision} has its variables filled in already, so ${enumerate(changed)} cannot change.`;
    refuse("invalid", "parameters-fixed", message, "Deploy the manifests again with -f, and the new values.");
  }
  const { parameters, secretParameters, variables } = stored;
  const origin = current ? record : stored;
  const commit = request.commit ?? origin.commit;
  return {
    ...{ parameters, secretParameters, variables, stored, commit, warnings: [], blockers: [] },
    commitMessage: commit === origin.commit ? origin.commitMessage : null,
    manifests: stored.manifests.map(fromStored),
    images: request.options?.images ?? {},
    helm: stored.helm,
    uploaded: record.uploaded,
    rollbackOf: current ? undefined : stored.revision,
  };
}

async function fetchSource(
  context: Context,
  request: DeployRequest,
  target: Target,
): Promise<Pick<Rendered, "commit" | "commitMessage"> & Pick<Checkout, "isIntact"> & { source: ManifestSource }> {
  const { project, branch, record } = target;
  const last = record?.commit ?? null;
  if (bringsManifests(request) || !project) {
    const commit = request.commit ?? last;
    const source = request.files ? { files: request.files } : { paths: request.paths ?? [] };
    return { source, commit, commitMessage: commit === last ? (record?.commitMessage ?? null) : null };
  }
  const checkout = await context.projects.checkout(
    project,
    { branch: branch ?? undefined, commit: request.commit },
    context.signal,
  );
  await refuseForkInDisguise(context, target, request.commit, checkout);
  const source = { paths: project.manifests, root: checkout.folder };
  return { source, commit: checkout.commit ?? last, commitMessage: checkout.message, isIntact: checkout.isIntact };
}

function withValues(variables: Record<string, string | null | undefined>): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter((pair): pair is [string, string] => Boolean(pair[1])));
}

function addressVariables(template: string | undefined, variables: Record<string, string>): Record<string, string> {
  if (!template) return {};
  const url = fillText(template, variables);
  if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url) || url.includes("${")) {
    const fix = "Start it with https:// or http://, and use only variables that have a value and are not secret.";
    refuse("invalid", "bad-url", `${JSON.stringify(url)} cannot be the environment's address.`, fix);
  }
  return { URL: url, HOST: new URL(url).hostname };
}

function cacheKeepsVanishing(): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "git-failed",
    message: "The commit's files were deleted from the cache each time that they were being read.",
    fix: "Try again, or set XDG_CACHE_HOME to a folder that nothing keeps emptying.",
  });
}

async function fromSource(context: Context, request: DeployRequest, target: Target, triesLeft = 2): Promise<Rendered> {
  const { stack, project, previous, branch } = target;
  const { source, commit, commitMessage, isIntact } = await fetchSource(context, request, target);
  const { values: parameters, secretNames, blockers, warnings } = parametersOf(target, request.parameters);
  const secretParameters = [...new Set([...secretNames, ...(previous?.secretParameters ?? [])])];
  const given = withValues({
    ENVIRONMENT: stack.name,
    NAMESPACE: stack.namespace,
    BRANCH: branch,
    COMMIT: commit,
    COMMIT_SHORT: commit && shortCommit(commit),
  });
  const builtIn = { ...given, ...(branch && { BRANCH_SLUG: branchSlug(branch) }) };
  const shown = Object.fromEntries(Object.entries(parameters).filter(([name]) => !secretParameters.includes(name)));
  const address = addressVariables(request.url ?? project?.url ?? previous?.variables.URL, { ...builtIn, ...shown });
  const variables = { ...builtIn, ...address, ...parameters };

  // A redeploy says nothing of images, and must not go back to the ones in the manifests.
  const repeats = !request.project && !bringsManifests(request);
  const images = request.options?.images ?? (repeats ? previous?.images : undefined) ?? {};
  const helm = request.options?.helm ?? (repeats ? previous?.helm : undefined);
  const inputs = {
    commit,
    commitMessage,
    parameters,
    secretParameters,
    variables,
    images,
    helm,
    uploaded: bringsManifests(request),
  };
  if (blockers.length > 0) return { ...inputs, manifests: [], warnings: [], blockers };
  const rendering = render(context.cluster, source, variables, {
    project: project?.helm,
    values: helm,
    report: (detail) => context.report({ type: "step", step: { name: "fetch", state: "running", detail } }),
    addresses: [...(project?.allow.addresses ?? []), ...(request.options?.allowAddresses ?? [])],
  });
  await rendering.catch(() => undefined);
  // The cache may be deleted at any time, and a file that went missing with it must not pass for a dropped manifest.
  if (isIntact && !(await isIntact())) {
    if (triesLeft === 0) throw cacheKeepsVanishing();
    return fromSource(context, request, target, triesLeft - 1);
  }
  const rendered = await rendering;
  return { ...inputs, ...mergeFindings({ warnings }, rendered), manifests: rendered.manifests };
}

/** Fetches and renders: the given files, else a stored revision, else the project's branch. */
export function renderTarget(context: Context, request: DeployRequest, target: Target): Promise<Rendered> {
  const { record } = target;
  return record && takesRevision(request, record)
    ? fromRevision(context, request, target, record)
    : fromSource(context, request, target);
}

export function describeSource({ stored, commit, uploaded }: Rendered): string {
  if (stored) return `Read revision ${stored.revision}`;
  return commit && !uploaded ? `Fetched ${shortCommit(commit)}` : "Read the manifests";
}
