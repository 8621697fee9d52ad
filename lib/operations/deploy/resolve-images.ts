import type { Context } from "@/lib/operations/context";
import { policyOf } from "@/lib/operations/project-rules";
import type { Target } from "@/lib/operations/target";
import { withoutDigest } from "@/lib/kube/image-name";
import { annotationKeys } from "@/lib/kube/labels";
import type { KubeObject } from "@/lib/kube/object";
import { imagesIn } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import { allComponents } from "@/lib/model/component-commits";
import type { DeployRequest } from "@/lib/model/request";
import { shortCommit } from "@/lib/model/text";
import { branchSlug } from "@/lib/sources/names";
import type { ImageResolver, ImageUse, ResolvedImages } from "@/lib/stack/prepare/digests";
import { parseImage } from "@/lib/stack/prepare/images";
import type { Revision } from "@/lib/store/revision";
import type { Rendered } from "./draft";
import { combinedCommit, commitOfImage } from "./image-components";
import { imageGone, imageNotPushed, imageUnresolved } from "./image-problems";
import type { EnvironmentRegistries } from "./registries";

/** What a deploy's images are resolved for. */
interface ImageOccasion {
  request: DeployRequest;
  target: Target;
  rendered: Rendered;
  registries: EnvironmentRegistries;
  /** Set if it carries on with the record's newest operation, whose wait for images may be over. */
  resumes?: { arrived?: Record<string, string> };
}

type Uses = ReadonlyMap<string, [ImageUse, ...ImageUse[]]>;

/** The tags that move with the environment's branch, or with that of one of its components. */
export function branchTags({ branch }: Target, rendered: Rendered): string[] {
  const others = allComponents(rendered).flatMap((each) => (each.fixed ? [] : each.branch));
  return [...(branch ? [branch] : []), ...others].flatMap((name) => [name, branchSlug(name)]);
}

/** Whether an image is built from other commits than those that run now. */
export function hasNewCommit({ record }: Target, rendered: Rendered, image: string): boolean {
  return !record || commitOfImage(image, rendered, rendered) !== commitOfImage(image, rendered, record);
}

/** A rollback, a reset and a look for drift take a revision's images as they are. */
function keepsImages({ request: { revision, options = {} }, rendered }: ImageOccasion): boolean {
  if (!rendered.stored || rendered.rollbackOf !== undefined || rendered.cloned) return rendered.stored !== undefined;
  return !options.redeploy && (revision !== undefined || options.reset === true);
}

/** Whether the environment is to restart on a tag that has no digest. */
function isRenewal({ request, target, rendered }: ImageOccasion): boolean {
  return (
    !target.record || combinedCommit(rendered) !== combinedCommit(target.record) || request.options?.redeploy === true
  );
}

/** A revision without `digests` was deployed by tag, and its pods are not restarted only to get one. */
export function takesDigests(occasion: ImageOccasion): boolean {
  if (keepsImages(occasion)) return occasion.rendered.stored?.digests !== undefined;
  return isRenewal(occasion) || occasion.target.previous?.digests !== undefined;
}

function digestsOf(revision: Revision | undefined): Map<string, string> {
  return new Map(Object.entries(revision?.digests ?? {}));
}

function byImage(uses: ImageUse[]): Uses {
  const grouped = new Map<string, [ImageUse, ...ImageUse[]]>();
  for (const use of uses) if (!grouped.get(use.container.image)?.push(use)) grouped.set(use.container.image, [use]);
  return grouped;
}

function objectsOf(uses: ImageUse[] = []): KubeObject[] {
  return uses.map(({ manifest }) => manifest.object);
}

function isWaitedFor({ manifest }: ImageUse): boolean {
  return manifest.object.metadata.annotations?.[annotationKeys.wait] !== "false";
}

/**
 * The branch's tags that a new commit has to move first. A push arrives before its image does, unless a pipeline
 * reports it. Once one of the tags has moved, the build is taken to be over, since it may leave the others alone.
 */
function unmovedTags(occasion: ImageOccasion, uses: Uses, digests: Map<string, string>): string[] {
  const { request, target, rendered } = occasion;
  const { previous, project } = target;
  if (rendered.uploaded || project?.forge?.deployOn === "pipeline" || request.options?.redeploy) return [];
  const tags = [...digests.keys()].filter((image) =>
    branchTags(target, rendered).includes(parseImage(image).tag ?? ""),
  );
  const renewed = tags.filter((image) => hasNewCommit(target, rendered, image));
  const unmoved = tags.filter((image) => digests.get(image) === previous?.digests?.[image]);
  const due = unmoved.filter((image) => uses.get(image)?.some(isWaitedFor));
  const isBuilding = renewed.every((image) => unmoved.includes(image));
  return due.filter((image) => (renewed.includes(image) ? isBuilding : previous?.awaited?.includes(image)));
}

/** Asks what each moving tag stands for now and, with `waitForImage`, whether each new image is there. */
async function resolveAnew(
  signal: AbortSignal,
  occasion: ImageOccasion,
  all: ImageUse[],
  manifests: Manifest[],
): Promise<ResolvedImages> {
  const { request, target, rendered, registries } = occasion;
  const { previous } = target;
  const waits = policyOf(request, target).waitForImageMs > 0;
  const known = new Set(previous?.manifests.flatMap(({ object }) => imagesIn(object)));
  for (const image of previous?.awaited ?? []) known.delete(image);
  const pins = takesDigests(occasion);
  const isAsked = (use: ImageUse): boolean =>
    use.moves ? pins : waits && isWaitedFor(use) && !known.has(use.container.image);
  const uses = byImage(all.filter(isAsked));
  await registries.add(new Map([...uses].map(([image, each]) => [image, objectsOf(each)])), manifests);
  const answers = await registries.ask([...uses.keys()], signal);

  const resolved: ResolvedImages = { digests: {}, awaited: [], warnings: [], blockers: [] };
  const digests = new Map<string, string>();
  const last = digestsOf(previous);
  for (const [image, each] of uses) {
    const answer = answers.get(image);
    const moving = each.find(({ moves }) => moves);
    if (answer?.state === "missing" && waits && each.some(isWaitedFor)) {
      resolved.awaited.push(image);
      continue;
    }
    // A registry that is down restarts nothing that the deploy would have left alone, nor does another component's commit.
    const earlier = request.options?.redeploy || hasNewCommit(target, rendered, image) ? undefined : last.get(image);
    const isOwned = Object.hasOwn(rendered.imageComponents ?? {}, image);
    const stays = earlier !== undefined && isOwned && isRenewal(occasion) && !previous?.awaited?.includes(image);
    const digest = answer?.state === "found" && !stays ? answer.digest : earlier;
    if (moving && digest) digests.set(image, digest);
    if (answer?.state === "missing") resolved.warnings.push(imageNotPushed(each[0]));
    // Nobody is waiting for a database's image to be pushed.
    const isBuilt =
      moving ??
      [rendered, ...allComponents(rendered)].some(({ commit }) => commit && image.includes(shortCommit(commit)));
    if (answer?.state === "unknown" && isBuilt)
      resolved.warnings.push(imageUnresolved(moving ?? each[0], answer, target));
  }
  const found = new Map([...digests].filter(([image]) => answers.get(image)?.state === "found"));
  if (waits) resolved.awaited.push(...unmovedTags(occasion, uses, found));
  return { ...resolved, digests: Object.fromEntries(digests) };
}

/** A stored revision's digests. A rollback asks whether they are still there, since registries clear old images away. */
async function resolveAsStored(
  signal: AbortSignal,
  { target, rendered, registries, resumes }: ImageOccasion,
  all: ImageUse[],
  manifests: Manifest[],
): Promise<ResolvedImages> {
  const { stored, rollbackOf } = rendered;
  const uses = byImage(all);
  const awaited = resumes && !resumes.arrived ? (stored?.awaited ?? []) : [];
  const held = Object.entries({ ...stored?.digests, ...resumes?.arrived });
  const digests = held.filter(([image]) => uses.get(image)?.some(({ moves }) => moves));
  const running = digestsOf(target.previous);
  const returning = digests.filter(([image, digest]) => rollbackOf && !resumes && running.get(image) !== digest);
  const checked = returning.map(([image, digest]) => `${image}@${digest}`);
  const usesOf = (image: string): ImageUse[] => uses.get(image) ?? uses.get(withoutDigest(image)) ?? [];
  await registries.add(new Map([...awaited, ...checked].map((image) => [image, objectsOf(usesOf(image))])), manifests);
  const answers = await registries.ask(checked, signal);
  const gone = checked.filter((image) => answers.get(image)?.state === "missing");
  const blockers = gone.flatMap((image) => usesOf(image).map((use) => imageGone(use, image)));
  return { digests: Object.fromEntries(digests), awaited, warnings: [], blockers };
}

export function imageResolver({ signal }: Context, occasion: ImageOccasion): ImageResolver {
  return (uses, manifests) =>
    (keepsImages(occasion) ? resolveAsStored : resolveAnew)(signal, occasion, uses, manifests);
}
