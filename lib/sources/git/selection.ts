import { posix } from "node:path";
import { kustomizationNames } from "@/lib/manifests/kustomize/build";
import { pathAndParents } from "@/lib/manifests/sparse";
import { git, withoutUserConfig } from "./command";

/** Paths are arguments of Git. With more characters than this in them, the whole commit is taken. */
const MOST_CHARACTERS = 100_000;
/** Of a Kustomization's folder with more files than this, only those that it names are taken. */
const MOST_UNNAMED_FILES = 500;

/** What a sparse checkout is made of. */
export interface Selection {
  /** The checkout is as the commit is, at and under each of these. */
  paths: string[];
  /** Those of them that have files, as Git takes them. */
  pathspecs: string[];
  /** The blobs that are not in the cache. */
  missing: string[];
}

interface Entry {
  type: string;
  id: string;
  isMissing: boolean;
  path: string;
}

const bare = (path: string): string => path.replace(/\/$/, "");

/** In one spelling and order, without those that leave the repository. A closing `/` asks for all of a folder. */
export function normalPaths(paths: readonly string[]): string[] {
  const all = new Set(paths.map((path) => posix.normalize(path)).filter((path) => !/^(\.\.(\/|$)|\/)|\0/.test(path)));
  if (all.has("./") || [...all].join().length > MOST_CHARACTERS) return ["./"];
  return [...all].filter((path) => !all.has(`${path}/`)).sort();
}

/** Git reads only the trees on the way to `paths` and under them. */
async function list(repository: string, id: string, paths: string[], signal?: AbortSignal): Promise<Entry[]> {
  if (paths.length === 0) return [];
  const args = ["--literal-pathspecs", "ls-tree", "-r", "-t", "-z", "--long", id, "--", ...paths.map(bare)];
  const { stdout } = await git(repository, args, { env: withoutUserConfig, signal });
  return [...stdout.matchAll(/\d+ (\w+) (\w+) +(\S+)\t([^\0]*)\0/g)].map(
    ([, type = "", id = "", size = "", path = ""]) => ({
      type,
      id,
      // Git cannot tell the size of a blob that it lacks.
      isMissing: type === "blob" && !/^\d+$/.test(size),
      path,
    }),
  );
}

/** Finds what to check out of a commit, so that `wanted` is there or is known not to be. */
export async function selectFiles(
  repository: string,
  id: string,
  wanted: string[],
  signal?: AbortSignal,
): Promise<Selection> {
  const listed = await list(repository, id, wanted, signal);
  const folders = new Set([".", ...listed.filter(({ type }) => type === "tree").map(({ path }) => path)]);
  // What stands on the way to a path and is no folder may be a link or a submodule, so it is taken in its place.
  const cut = wanted.map(
    (path) =>
      pathAndParents(path)
        .slice(0, -1)
        .find((parent) => !folders.has(parent)) ?? path,
  );
  const inTheWay = [...new Set(cut.filter((path) => !wanted.includes(path)))];
  const files = [...listed, ...(await list(repository, id, inTheWay, signal))].filter(({ type }) => type !== "tree");

  const counts = new Map<string, number>();
  for (const { path } of files) for (const each of pathAndParents(path)) counts.set(each, (counts.get(each) ?? 0) + 1);
  const paths = normalPaths(
    cut.flatMap((path) => {
      if (path.endsWith("/") || (counts.get(path) ?? 0) <= MOST_UNNAMED_FILES) return path;
      const markers = kustomizationNames.map((name) => posix.join(path, name));
      return markers.some((marker) => counts.has(marker)) ? markers : path;
    }),
  );
  const taken = new Set(paths.map(bare));
  const missing = files.filter((file) => file.isMissing && pathAndParents(file.path).some((each) => taken.has(each)));
  return {
    paths,
    pathspecs: [...taken].filter((path) => counts.has(path)),
    missing: [...new Set(missing.map((file) => file.id))],
  };
}
