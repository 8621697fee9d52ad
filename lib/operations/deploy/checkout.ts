import type { Context } from "@/lib/operations/context";
import type { ManifestSource } from "@/lib/manifests/render";
import { missingSubmodule } from "@/lib/manifests/submodules";
import type { Findings, Problem } from "@/lib/model/problem";
import { WorkingTree } from "@/lib/sources/git/submodules";
import type { Project } from "@/lib/config/project";
import type { Checkout } from "@/lib/sources/source";

type Render<Result> = (source: ManifestSource) => Promise<Result>;

const isMissing = ({ code }: Problem): boolean => code === missingSubmodule.code;

/** Only a render can tell which submodules the manifests reach, so it is repeated until it misses none. */
async function withSubmodules<Result extends Findings>(
  tree: WorkingTree,
  paths: string[],
  render: Render<Result>,
): Promise<Result> {
  const failures = new Map<string, Problem>();
  for (;;) {
    const result = await render({ paths, root: tree.folder });
    const missing = new Set(result.blockers.filter(isMissing).map(({ file = "" }) => file));
    let isFuller = false;
    for (const path of missing) {
      const failure = failures.get(path) ?? (await tree.addSubmodule(path));
      if (failure) failures.set(path, failure);
      else isFuller = true;
    }
    if (!isFuller)
      return { ...result, blockers: [...result.blockers.filter((b) => !isMissing(b)), ...failures.values()] };
  }
}

/**
 * Renders a project's manifests from a checkout. It gives nothing if the cache was deleted meanwhile, since a file that
 * went missing with it must not pass for a dropped manifest.
 */
export async function renderCheckout<Result extends Findings>(
  { signal }: Context,
  { source, manifests: paths }: Project,
  checkout: Checkout,
  allowed: readonly string[],
  render: Render<Result>,
): Promise<Result | undefined> {
  if (!("git" in source)) return render({ paths, root: checkout.folder });
  const tree = new WorkingTree(checkout, source, allowed, signal);
  const rendering = withSubmodules(tree, paths, render);
  await rendering.catch(() => undefined);
  await tree.remove();
  return (await tree.isIntact()) ? rendering : undefined;
}
