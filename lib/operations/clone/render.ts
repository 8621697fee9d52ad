import { keepMarkOf } from "@/lib/kube/keep";
import { keyOf, labelOf, refOf, type KubeObject, type ObjectType } from "@/lib/kube/object";
import { containersOf } from "@/lib/kube/pod-spec";
import type { ReleaseInput } from "@/lib/manifests/helm/release";
import type { Manifest } from "@/lib/manifests/manifest";
import { refuse } from "@/lib/model/error";
import type { DeployRequest } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import type { Rendered } from "@/lib/operations/deploy/draft";
import { fromSource, type Repeating } from "@/lib/operations/deploy/source";
import { fromStored } from "@/lib/operations/deploy/stored-manifest";
import type { Target } from "@/lib/operations/target";
import { withoutEnvOverrides } from "@/lib/stack/prepare/env";
import type { Revision, StoredManifest } from "@/lib/store/revision";
import { pairManifests } from "./counterparts";
import type { Cloning, Original } from "./original";

/** One of the original's objects under the name that the clone gives it. */
interface Mirrored {
  stored?: StoredManifest;
  live?: KubeObject;
  /** The original's render found it by `lookup`. */
  lookedUp: boolean;
}

/** By Kind/name in the clone. `outline` is a render for the clone, of which only the names count. */
function mirror({ record, revision, live }: Original, { stack }: Target, outline: Manifest[]): Map<string, Mirrored> {
  const pairs = pairManifests(outline, revision.manifests, { ours: stack.name, theirs: record.name });
  const names = new Map([...pairs].map(([ours, { object }]) => [keyOf(refOf(object)), ours.object.metadata.name]));
  const outlined = new Set(outline.map(({ object }) => labelOf(object)));
  const renamed = (object: KubeObject): KubeObject => {
    const { name, namespace } = object.metadata;
    const guess = outlined.has(labelOf(object)) ? name : name.replaceAll(record.name, stack.name);
    const place = { namespace: namespace === record.namespace ? stack.namespace : namespace };
    return { ...object, metadata: { ...object.metadata, ...place, name: names.get(keyOf(refOf(object))) ?? guess } };
  };
  const mirrored = new Map<string, Mirrored>();
  for (const [key, found] of live) {
    const object = renamed(withoutEnvOverrides(found, revision));
    mirrored.set(labelOf(object), { live: object, lookedUp: !!revision.release?.own.includes(key) });
  }
  for (const stored of revision.manifests) {
    const object = renamed(stored.object);
    mirrored.set(labelOf(object), { lookedUp: false, ...mirrored.get(labelOf(object)), stored: { ...stored, object } });
  }
  return mirrored;
}

/** Has a chart rendered as the original's was, and find what that one has generated as if it were its own. */
function releaseLike({ revision: { release } }: Original, mirrored: Map<string, Mirrored>): Repeating["release"] {
  const found = [...mirrored.values()].flatMap(({ live, lookedUp }) => (live && lookedUp ? live : []));
  const isOf = (object: KubeObject, type: ObjectType, namespace?: string): boolean =>
    object.kind === type.kind && (!namespace || object.metadata.namespace === namespace);
  return (usual): ReleaseInput => ({
    ...usual,
    view: {
      get: async (ref) => found.find((object) => keyOf(refOf(object)) === keyOf(ref)) ?? usual.view.get(ref),
      list: async (type, namespace) => [
        ...found.filter((object) => isOf(object, type, namespace)),
        ...(await usual.view.list(type, namespace)).filter((object) => !usual.view.isOwn(object)),
      ],
      isOwn: (object) => found.includes(object) || usual.view.isOwn(object),
    },
    past: {
      manifests: [...mirrored.values()].flatMap(({ stored }) => (stored ? fromStored(stored) : [])),
      applied: true,
      live: async (object) => mirrored.get(labelOf(object))?.live,
    },
    state: release,
    lastRevision: async () => (release?.isUpgrade ? release.revision - 1 : 0),
    isNewCommit: false,
  });
}

/** What a chart made once, marked to be kept, and has left out since. It gets the original's contents. */
function keptFromInstall(outline: Manifest[], manifests: Manifest[], mirrored: Map<string, Mirrored>): Manifest[] {
  const rendered = new Set(manifests.map(({ object }) => labelOf(object)));
  return outline.flatMap(({ generated, ...manifest }) => {
    const { object } = manifest;
    const { live } = mirrored.get(labelOf(object)) ?? {};
    if (!live || !keepMarkOf(object) || rendered.has(labelOf(object))) return [];
    return { ...manifest, object: live.data ? { ...object, data: live.data } : object };
  });
}

/** Gives each container the image that its counterpart runs, in place, whatever a tag has come to stand for. */
function takeImages(ours: Manifest[], theirs: StoredManifest[], names: { ours: string; theirs: string }): void {
  for (const [manifest, stored] of pairManifests(ours, theirs, names)) {
    const [containers, others] = [containersOf(manifest.object), containersOf(stored.object)];
    if (containers.length !== others.length) continue;
    containers.forEach(({ spec }, index) => (spec.image = others[index]?.image));
    const pinned = containers.filter((_, index) => stored.pinned?.includes(others[index]?.name ?? ""));
    if (pinned.length > 0) manifest.pinned = pinned.map(({ name }) => name);
  }
}

/** The variables that are set over the manifests, on their workloads' new names. */
function renamedOverrides(
  { env, manifests }: Revision,
  ours: Manifest[],
  names: { ours: string; theirs: string },
): Revision["env"] {
  const pairs = [...pairManifests(ours, manifests, names)];
  const labels = new Map(pairs.map(([one, theirs]) => [labelOf(theirs.object), labelOf(one.object)]));
  return env?.map((one) => ({ ...one, workload: labels.get(one.workload) ?? one.workload }));
}

/** Renders the files of the original's revision again, for the clone's name, namespace and host. */
export async function renderClone(
  context: Context,
  request: DeployRequest,
  target: Target,
  original: Original,
  { automatic }: Cloning,
): Promise<Rendered> {
  const { record, revision } = original;
  const { project, stack } = target;
  if (!revision.files && (record.uploaded || !record.commit || !project)) {
    const message = `Revision ${revision.revision} of ${record.name} was stored without its files, so it cannot be given another name.`;
    refuse(
      "conflict",
      "no-stored-files",
      message,
      `Deploy the manifests of ${record.name} once more, and clone it then.`,
    );
  }
  const repeating = { record, files: revision.files };
  const outline = await fromSource(context, request, target, { repeating });
  let rendered = outline;
  if (revision.release && !outline.unfilled) {
    const mirrored = mirror(original, target, outline.manifests);
    rendered = await fromSource(context, request, target, {
      repeating: { ...repeating, release: releaseLike(original, mirrored) },
    });
    rendered.manifests.push(...keptFromInstall(outline.manifests, rendered.manifests, mirrored));
  }
  const names = { ours: stack.name, theirs: record.name };
  takeImages(rendered.manifests, revision.manifests, names);
  takeImages(rendered.installOnly, revision.installOnly ?? [], names);
  takeImages(rendered.tests ?? [], revision.tests ?? [], names);
  return {
    ...rendered,
    cloned: true,
    // A variable that somebody set by hand, perhaps a secret, is not for the code of every new branch.
    stored: { ...revision, env: automatic ? undefined : renamedOverrides(revision, rendered.manifests, names) },
    uploaded: record.uploaded,
    images: {},
    imageComponents: revision.imageComponents,
    warnings: rendered.warnings.filter(({ code }) => code !== "unused-variable"),
  };
}
