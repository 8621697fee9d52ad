import { containersOf } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import { componentVariableNames, fillText, variablesIn, type Variables } from "@/lib/manifests/variables";
import type { Component } from "@/lib/model/component";
import { allComponents, SOURCE } from "@/lib/model/component-commits";
import { shortCommit } from "@/lib/model/text";
import { branchSlug } from "@/lib/sources/names";
import { parseImage, rewrittenImage } from "@/lib/stack/prepare/images";
import type { Revision } from "@/lib/store/revision";

type Commits = Pick<Revision, "commit" | "source" | "components">;

/** The variables that went into an image say it best, then the image's name, then its tag. */
function buildersOf(image: string, variables: string[], all: Component[]): string[] {
  const { name: repository, tag = "" } = parseImage(image);
  const filled = all.filter(({ name }) => componentVariableNames(name).some((each) => variables.includes(each)));
  const named = (filled.length > 0 ? filled : all).filter(({ name }) =>
    new RegExp(`(^|[/_-])${name}$`, "i").test(repository),
  );
  const tagged = all.filter(
    ({ branch, commit }) => tag === branch || tag === branchSlug(branch) || tag.includes(shortCommit(commit)),
  );
  return ([named, filled, tagged].find(({ length }) => length > 0) ?? []).map(({ name }) => name);
}

/** By final image: the components that it is built from. `images` are the rewrites, with their variables not filled in. */
export function imageComponentsOf(
  manifests: Manifest[],
  images: Record<string, string>,
  variables: Variables,
  commits: Commits,
): Revision["imageComponents"] {
  if (!commits.components) return undefined;
  const found = new Map<string, string[]>();
  for (const manifest of manifests) {
    for (const { image: written, path } of containersOf(manifest.object)) {
      const template = rewrittenImage(written, images);
      const image = template === written ? written : fillText(template, variables);
      const inRewrite = variablesIn(template);
      const used = inRewrite.length > 0 ? inRewrite : (manifest.parametersOf?.([...path, "image"]) ?? []);
      const builders = [...(found.get(image) ?? []), ...buildersOf(image, used, allComponents(commits))];
      if (builders.length > 0) found.set(image, [...new Set(builders)]);
    }
  }
  return Object.fromEntries(found);
}

/** The commits that an image is built from. One that belongs to no component goes with the source's. */
export function commitOfImage(
  image: string,
  { imageComponents = {} }: Pick<Revision, "imageComponents">,
  commits: Commits,
): string | null {
  const names = Object.hasOwn(imageComponents, image) ? imageComponents[image] : undefined;
  const commitOf = (name: string): string | null | undefined =>
    name === SOURCE ? commits.commit : commits.components?.find((each) => each.name === name)?.commit;
  return names ? names.map(commitOf).join("-") : commits.commit;
}

/** Stands for all of a deploy's commits together. Without components it is the one commit. */
export function combinedCommit({ commit, components }: Commits): string | null {
  return components ? [commit ?? [], components.map((each) => each.commit)].flat().join("-") : commit;
}

/** The images that a deploy gave, without those whose commit has changed since. */
export function imagesStillBuilt(previous: Revision, commits: Commits): Revision["images"] {
  const isSame = ([, reference]: [string, string]): boolean => {
    const image = fillText(reference, previous.variables);
    return Object.hasOwn(previous.imageComponents ?? {}, image)
      ? commitOfImage(image, previous, previous) === commitOfImage(image, previous, commits)
      : combinedCommit(previous) === combinedCommit(commits);
  };
  return Object.fromEntries(Object.entries(previous.images).filter(isSame));
}
