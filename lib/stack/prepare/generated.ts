import type { Cluster } from "@/lib/kube/cluster";
import { unless } from "@/lib/kube/errors";
import { keyOf, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, setAt, valueAt, type Path } from "@/lib/kube/path";
import { byPlace, isEncoded, plainAt } from "@/lib/manifests/generated";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { inParallel } from "@/lib/stack/concurrency";
import type { Confinement } from "@/lib/stack/confine/confinement";
import { mayTouch } from "@/lib/stack/confine/objects";
import { isOurs, type Stack } from "@/lib/stack/stack";
import type { Desired } from "./prepare";

type Earlier = Pick<Manifest, "file" | "object" | "generated">;

const NAME: Path = ["metadata", "name"];
/** A shorter value could be found in another by chance. */
const SHORTEST_TRACED = 5;

function hasGeneratedName({ generated = [] }: Earlier): boolean {
  return generated.some((path) => formatPath(path) === formatPath(NAME));
}

function put({ manifest, object }: Desired, path: Path, value: unknown): void {
  for (const target of [manifest.object, object]) setAt(target, path, structuredClone(value));
}

/** Sets what has an older value, notes what took the place of each fresh text, and gives the paths that are new. */
function keep(one: Desired, sources: KubeObject[], kept: Map<string, string> | undefined): Path[] {
  return (one.manifest.generated ?? []).filter((path) => {
    // A live map or list also holds what the cluster added to it.
    const ordered = typeof valueAt(one.object, path) === "object" ? sources.toReversed() : sources;
    const source = ordered.find((object) => valueAt(object, path) !== undefined);
    if (!source) return true;
    const [fresh = "", old] = [plainAt(one.manifest.object, path), plainAt(source, path)];
    if (old !== undefined && fresh.length >= SHORTEST_TRACED) kept?.set(fresh, old);
    put(one, path, valueAt(source, path));
    return false;
  });
}

/** A new value may be built from one that was kept, as a connection string is from a password. */
function rebuild(one: Desired, path: Path, kept: ReadonlyMap<string, string>): boolean {
  const fresh = plainAt(one.object, path);
  if (fresh === undefined) return false;
  const encode = (text: string): string => Buffer.from(text, "latin1").toString("base64");
  const text = [...kept]
    .sort(([a], [b]) => b.length - a.length)
    .reduce((rest, [made, old]) => rest.replaceAll(made, () => old).replaceAll(encode(made), () => encode(old)), fresh);
  put(one, path, isEncoded(one.object, path) ? encode(text) : text);
  return text !== fresh;
}

function strangerWarning({ manifest }: Desired, path: Path): Problem {
  return problemAt(manifest, path, {
    code: "generated-apart",
    message: `${formatPath(path)} in ${labelOf(manifest.object)} is a new certificate or key, and does not belong with those that the environment keeps.`,
    fix: "If one must sign or match the other, tear the environment down and launch it again.",
  });
}

/**
 * Gives each generated value, in place, the one that it has in the cluster, else the one in the previous revision. Only
 * a value that has neither is used as it was rendered.
 */
export async function keepGenerated(
  cluster: Cluster,
  stack: Stack,
  desired: Desired[],
  previous: readonly Earlier[] = [],
  confinement?: Confinement,
): Promise<Problem[]> {
  if (!desired.some(({ manifest }) => manifest.generated)) return [];
  const byKey = new Map(previous.map(({ object }) => [keyOf(refOf(object)), object]));
  const nameless = byPlace(previous.filter(hasGeneratedName));
  const namesakes = new Map(
    [...byPlace(desired.map(({ manifest }) => manifest).filter(hasGeneratedName))].map(([place, manifest]) => [
      manifest,
      nameless.get(place)?.object,
    ]),
  );

  const kept = new Map<string, string>();
  const generating = desired.filter(({ manifest }) => manifest.generated);
  const unkept = await inParallel(generating, async (one) => {
    const stored = namesakes.get(one.manifest) ?? byKey.get(keyOf(refOf(one.object)));
    const found = await cluster
      .get({ ...refOf(one.object), name: (stored ?? one.object).metadata.name })
      .catch(unless(400, 403));
    const live = found && (isOurs(stack, found) || mayTouch(confinement, refOf(found))) ? found : undefined;
    // What is somebody else's may stay where it is, but must not be copied elsewhere.
    const traced = !live || isOurs(stack, live) ? kept : undefined;
    return keep(one, [live ?? [], stored ?? []].flat(), traced).map((path) => ({ one, path }));
  });

  const isPem = (text: string | undefined): boolean => /^(-----BEGIN |LS0tLS1CRUdJTi)/.test(text ?? "");
  const keepsPem = [...kept.keys()].some(isPem);
  return unkept
    .flat()
    .flatMap(({ one, path }) =>
      !rebuild(one, path, kept) && keepsPem && isPem(plainAt(one.object, path)) ? strangerWarning(one, path) : [],
    );
}
