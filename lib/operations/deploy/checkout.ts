import type { Context } from "@/lib/operations/context";
import type { ManifestSource } from "@/lib/manifests/render";
import { missingSubmodule } from "@/lib/manifests/submodules";
import type { Findings, Problem } from "@/lib/model/problem";
import { WorkingTree } from "@/lib/sources/git/submodules";
import type { Project } from "@/lib/config/project";
import type { Checkout } from "@/lib/sources/source";
import { watchReading, widened } from "@/lib/sources/sparse";

type Render<Result> = (source: ManifestSource) => Promise<Result>;

const isMissing = ({ code }: Problem): boolean => code === missingSubmodule.code;

/** A render's result and the checkout's paths that it read, or else the paths that it needs too. */
type Outcome<Result> = { result: Result; used: string[] } | { missed: string[] };

/** Only a render can tell which submodules the manifests reach, so it is repeated until it misses none. */
async function withSubmodules<Result extends Findings>(
  checkout: Checkout,
  tree: WorkingTree,
  paths: string[],
  render: Render<Result>,
): Promise<Outcome<Result>> {
  const failures = new Map<string, Problem>();
  const added: string[] = [];
  for (;;) {
    const root = tree.folder;
    const { result: rendering, missed, used } = await watchReading(checkout, root, () => render({ paths, root }));
    if (missed.length > 0) return { missed };
    const result = await rendering;
    const missing = new Set(result.blockers.filter(isMissing).map(({ file = "" }) => file));
    const before = added.length;
    for (const path of missing) {
      const failure = failures.get(path) ?? (await tree.addSubmodule(path));
      if (failure) failures.set(path, failure);
      else added.push(path);
    }
    if (added.length > before) continue;
    const blockers = [...result.blockers.filter((b) => !isMissing(b)), ...failures.values()];
    return { result: { ...result, blockers }, used: [...used, ...added] };
  }
}

/**
 * Renders a project's manifests from a checkout, which is widened until the render misses nothing. It gives nothing if
 * the cache was deleted meanwhile, since a file that went missing with it must not pass for a dropped manifest.
 */
export async function renderCheckout<Result extends Findings>(
  { signal }: Context,
  { source, manifests: paths }: Project,
  checkout: Checkout,
  allowed: readonly string[],
  render: Render<Result>,
): Promise<Result | undefined> {
  if (!("git" in source)) return render({ paths, root: checkout.folder });
  for (let round = 0, current = checkout; ; round++) {
    const tree = new WorkingTree(current, source, allowed, signal);
    const rendering = withSubmodules(current, tree, paths, render);
    await (current.holding?.(rendering) ?? rendering).catch(() => undefined);
    await tree.remove();
    if (!(await tree.isIntact())) return undefined;
    const outcome = await rendering;
    if ("result" in outcome) {
      if (outcome.result.blockers.length === 0) await current.sparse?.remember?.(outcome.used);
      return outcome.result;
    }
    current = await widened(current, outcome.missed, round);
  }
}
