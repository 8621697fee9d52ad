import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { keepMarkOf } from "@/lib/kube/keep";
import { traitsOf } from "@/lib/kube/kinds";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { storedFinder } from "@/lib/manifests/generated/counterparts";
import { Draw, DrawLog, isDerivedDraw, replayDraws } from "@/lib/manifests/generated/draws";
import { hashOfValue, withPlaceholders } from "@/lib/manifests/generated/fields";
import { renderWithKeptDraws, type Output, type Replaying } from "@/lib/manifests/generated/render";
import { isHook } from "@/lib/manifests/hooks";
import type { Manifest } from "@/lib/manifests/manifest";
import { drawnIntoSecrets, exposedValues } from "./exposed";
import { emptyView, LookupLog, type ClusterView } from "./lookups";
import type { HelmRun, HelmSource } from "./render";

/** How a revision's charts were rendered, so that the same inputs can give the same manifests again. */
export const ReleaseState = z.object({
  /** A fingerprint of the charts, their values, the variables and the images. */
  inputs: z.string(),
  isUpgrade: z.boolean(),
  /** `.Release.Revision`. */
  revision: z.number().int(),
  /** What `lookup` found: the keys of the environment's own objects, and a fingerprint of the others. */
  own: z.array(z.string()),
  foreign: z.string(),
  draws: z.array(Draw),
});
export type ReleaseState = z.infer<typeof ReleaseState>;

/** The environment that charts are rendered for. */
export interface ReleaseInput extends Omit<Replaying, "earlier" | "hasSameInputs"> {
  view: ClusterView;
  /** `.Release.Revision` of the deploy before this one, or 0 if this is the install. */
  lastRevision(): Promise<number>;
  /** The Helm state that the current revision stored. */
  state?: ReleaseState;
  /** The current revision has no state, and is of the same commit and variables. */
  mayBeSame?: boolean;
  /** The image rewrites that are applied after rendering. */
  images: Record<string, string>;
}

/** A first install on a cluster that holds nothing. */
export function newRelease(): ReleaseInput {
  return {
    view: emptyView,
    past: { manifests: [], applied: true, live: () => Promise.resolve(undefined) },
    lastRevision: () => Promise.resolve(0),
    images: {},
    commit: null,
    isNewCommit: false,
    revision: 1,
    now: Date.now(),
  };
}

export interface ReleaseOutput {
  release?: ReleaseState;
  /** The manifests that only an install renders. A reset deploys them too, since it installs again. */
  installOnly: Manifest[];
  /** The hooks that only a test runs. */
  tests?: Manifest[];
  /** Values that came from a Secret, and are also somewhere else. */
  exposed: string[];
}

type Mode = Pick<ReleaseState, "isUpgrade" | "revision"> & Partial<Pick<ReleaseState, "own">>;

/** For a revision without a state, whose objects have their final namespaces and images. */
function isAsStored({ past, images }: ReleaseInput, manifests: readonly Manifest[]): boolean {
  const skipped = Object.keys(images).length > 0 ? ["namespace", "image"] : ["namespace"];
  const bare = (object: KubeObject | undefined): unknown =>
    JSON.parse(JSON.stringify([object], (key, value) => (skipped.includes(key) ? undefined : value)));
  const storedOf = storedFinder(past, manifests);
  return (
    manifests.length === past.manifests.length &&
    manifests.every((manifest) => isDeepStrictEqual(bare(manifest.object), bare(storedOf(manifest)?.object)))
  );
}

function hasJobsByMode(texts: (Buffer | string)[]): boolean {
  const has = (...words: string[]): boolean => texts.some((text) => words.some((word) => text.includes(word)));
  return has("IsInstall", "IsUpgrade", "Release.Revision") && has(" Job", '"Job"', "kind: Pod\n", '"Pod"');
}

/** Marks, in place, what only the upgrade has, and gives what the install has in its place. */
function splitByMode(upgrade: readonly Manifest[], install: readonly Manifest[]): Manifest[] {
  const identity = ({ object, generated }: Manifest, mine: Manifest | undefined = undefined): string => {
    const content = traitsOf(object).isRun
      ? hashOfValue(withPlaceholders(object, mine?.generated ?? generated, "stamp"))
      : "";
    return `${groupKind(object)}/${object.metadata.name} ${isHook(object)} ${content}`;
  };
  const namesakes = new Map(upgrade.map((manifest) => [labelOf(manifest.object), manifest]));
  const installed = new Map(install.map((one) => [identity(one, namesakes.get(labelOf(one.object))), one]));
  for (const manifest of upgrade) if (!installed.delete(identity(manifest))) manifest.only = "upgrade";
  // What is marked to be kept is still there from the install.
  return [...installed.values()]
    .filter(({ object }) => !keepMarkOf(object))
    .map((one) => ({ ...one, only: "install" }));
}

/**
 * Renders as Helm would: an install first, and upgrades from then on. With the inputs of the current revision, and the
 * same answers from `lookup`, it is rendered as that one was.
 */
export async function renderRelease<T extends Output>(
  sources: readonly HelmSource[],
  render: (run: HelmRun) => Promise<T>,
  variables: Record<string, string>,
  release: ReleaseInput,
): Promise<T & ReleaseOutput> {
  const { view, state, images, commit } = release;
  if (sources.length === 0) {
    const run = { isUpgrade: false, revision: 1, lookups: view, log: new DrawLog() };
    return { ...(await render(run)), installOnly: [], exposed: [] };
  }
  const inputs = hashOfValue([
    sources.map((source) => source.inputs),
    Object.entries(variables).sort(),
    images,
    commit,
  ]);
  const texts = (): (Buffer | string)[] => sources.flatMap((source) => source.texts());

  async function renderAs(mode: Mode): Promise<T & ReleaseOutput & { release: ReleaseState }> {
    const { isUpgrade, revision, own } = mode;
    const lookups = new LookupLog(view, own);
    const replaying = { ...release, earlier: state?.draws ?? [], hasSameInputs: mode === state };
    const output = await renderWithKeptDraws((log) => render({ isUpgrade, revision, lookups, log }), replaying);
    const { draws } = output;
    const rendered = { inputs, isUpgrade, revision, own: lookups.own, foreign: lookups.foreign, draws };
    let installOnly: Manifest[] = [];
    if (isUpgrade && output.blockers.length === 0 && hasJobsByMode(texts())) {
      const log = new DrawLog(
        replayDraws(new Map(draws.map(({ id, value }) => [id, value])), draws.filter(isDerivedDraw)),
      );
      const install = await render({ isUpgrade: false, revision: 1, lookups, log });
      if (install.blockers.length === 0) installOnly = splitByMode(output.manifests, install.manifests);
    }
    const secrets = [...lookups.secretValues, ...drawnIntoSecrets(output, draws)];
    const exposed = exposedValues(
      { ...output, manifests: [...output.manifests, ...installOnly, ...(output.tests ?? [])] },
      secrets,
      texts,
    );
    return { ...output, release: rendered, installOnly, exposed };
  }

  const last = await release.lastRevision();
  if (last > 0 && (state ? state.inputs === inputs : release.mayBeSame)) {
    const again = await renderAs(state ?? { isUpgrade: false, revision: 1, own: [] });
    if (state ? again.release.foreign === state.foreign : isAsStored(release, again.manifests)) return again;
  }
  return renderAs({ isUpgrade: last > 0, revision: last + 1 });
}
