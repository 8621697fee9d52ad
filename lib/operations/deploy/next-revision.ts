import { mapInSlices } from "@/lib/model/time-slice";
import { keyOf } from "@/lib/kube/object";
import { componentKey } from "@/lib/model/component-commits";
import { changesCluster } from "@/lib/model/plan";
import { testsToStore } from "@/lib/operations/tests/stored";
import { checksum } from "@/lib/stack/checksum";
import { isSameJson } from "@/lib/store/document";
import type { Revision } from "@/lib/store/revision";
import type { Draft, Prepared } from "./draft";
import { toStored } from "./stored-manifest";

export function patchesOf({ target, decisions, removals }: Draft): Revision["patches"] {
  // One that is being undone stays known until that has worked.
  const leaving = removals
    .filter(({ entry }) => entry.patch)
    .map(({ ref }) => [keyOf(ref), target.stack.patches[keyOf(ref)] ?? []] as const);
  const current = decisions.flatMap(({ ref, patch }) => (patch ? [[keyOf(ref), patch.overwritten] as const] : []));
  return Object.fromEntries([...leaving, ...current]);
}

export function draftRevision(
  draft: Omit<Prepared, "commits">,
  { author, createdAt, commits, patches }: Pick<Revision, "author" | "createdAt" | "commits" | "patches">,
): Revision {
  const { target, rendered, desired, allow, namespaceMetadata } = draft;
  const { commit, commitMessage, rollbackOf, parameters, secretParameters, variables } = rendered;
  const images = { ...rendered.stored?.images, ...rendered.images };
  return {
    revision: (target.record?.revision ?? 0) + 1,
    commit,
    commitMessage,
    source: rendered.source,
    components: rendered.components,
    imageComponents: rendered.imageComponents,
    commits,
    author,
    createdAt,
    rollbackOf,
    parameters,
    secretParameters,
    variables,
    images,
    ...draft.images,
    parametersInSecrets: rendered.parametersInSecrets,
    url: rendered.url,
    allow,
    namespaceMetadata,
    gate: draft.gate,
    helm: rendered.helm,
    env: rendered.env,
    patches,
    manifests: desired.map(({ manifest }) => toStored(manifest)),
    files: rendered.files,
    installOnly: draft.installOnly.map(toStored),
    tests: rendered.tests?.length ? testsToStore(target, rendered).map(toStored) : undefined,
    release: rendered.release,
    exposed: rendered.exposed,
  };
}

/** A deploy that changes nothing makes no revision. */
export async function nextRevision(draft: Draft, author: string, createdAt: string): Promise<Revision | undefined> {
  const { target, key } = draft;
  const revision = draftRevision(draft, {
    author,
    createdAt,
    commits: draft.commits.revision,
    patches: patchesOf(draft),
  });
  const substance = async (of: Revision): Promise<string> =>
    checksum(key, [
      of.parameters,
      of.secretParameters,
      of.parametersInSecrets,
      of.variables.URL,
      of.url,
      of.awaited,
      of.env,
      of.components?.map(componentKey),
      of.source?.origin === "override" && of.source.branch,
      Object.keys(of.images).length > 0 ? [of.images, of.commit] : [],
      (await mapInSlices(of.manifests, ({ object }) => checksum(key, object))).sort(),
      of.tests?.map(({ object }) => checksum(key, object)).sort(),
    ]);
  const changes = [...draft.decisions, ...draft.removals].some(changesCluster);
  return changes || !target.previous || (await substance(target.previous)) !== (await substance(revision))
    ? revision
    : undefined;
}

/** Whether there will be a revision whatever the plan finds, as far as the first manifest that differs tells. */
export function changesManifests({ desired, target: { previous } }: Prepared): boolean {
  if (!previous) return false;
  const before = previous.manifests.map(({ object }) => object);
  if (desired.length !== before.length) return true;
  const { object } = desired.find(({ manifest }, index) => !isSameJson(manifest.object, before[index]))?.manifest ?? {};
  return object !== undefined && !before.some((other) => isSameJson(object, other));
}
