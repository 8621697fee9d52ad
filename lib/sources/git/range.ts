import type { CommitRange } from "@/lib/model/commits";
import { limits } from "@/lib/model/limits";
import { git, withoutUserConfig } from "./command";
import { parseAdded, readCommits, type Commit } from "./commits";

export interface RangeQuery {
  from: string;
  to: string;
  /** Only commits that touched these are listed. */
  paths?: string[];
  /** Commits that touched only these are not listed. */
  except?: string[];
  /** The branch's newest commit as last seen, which may be out of date. */
  tip?: string;
  /** When `from` was deployed. A commit that was made later cannot be an earlier one. */
  since: string;
}

export interface Range {
  move: Extract<CommitRange["move"], "forward" | "force-push" | "back" | "unknown">;
  added?: { items: Commit[]; total: number };
  removed?: { items: Commit[]; total: number };
}

/** The usual range, of a few commits on top of `from`, takes one run of Git. Gives nothing for any other. */
async function readFewAdded(
  repository: string,
  { from, to }: RangeQuery,
  signal: AbortSignal,
): Promise<Range | undefined> {
  if (![from, to].every((id) => /^[0-9a-f]{40}$/.test(id))) return undefined;
  const most = limits.listedCommits;
  const args = ["rev-list", "--left-right", "--date-order", "--header", `-n${most + 1}`, `${from}...${to}`, "--"];
  const listing = await git(repository, args, { signal, env: withoutUserConfig }).catch(() => undefined);
  const items = listing && parseAdded(listing.bytes);
  if (!items || items.length > most) return undefined;
  return { move: "forward", added: { items, total: items.length }, removed: { items: [], total: 0 } };
}

/**
 * Reads a range from the cache, and never asks the remote. The cache has the whole history of each commit in it, so a
 * commit that it lacks is no ancestor of one that it has.
 */
export async function readRange(repository: string, query: RangeQuery, signal: AbortSignal): Promise<Range> {
  const { paths = [], except = [], since } = query;
  const pathspecs = [...paths, ...except.map((path) => `:(exclude)${path}`)];
  const usual = pathspecs.length === 0 ? await readFewAdded(repository, query, signal) : undefined;
  if (usual) return usual;
  const list = async (...args: string[]): Promise<string[]> =>
    (await git(repository, ["rev-list", ...args], { signal, env: withoutUserConfig })).stdout.match(/\S+/g) ?? [];
  const contains = async (head?: Commit, commit?: Commit): Promise<boolean> =>
    Boolean(head && commit) && (await list("-n1", `${head?.commit}..${commit?.commit}`, "--")).length === 0;

  const ids = [query.from, query.to, query.tip ?? query.to];
  const found = await readCommits(repository, ids, signal);
  const [from, to, tip] = [found.get(query.from), found.get(query.to), found.get(query.tip ?? "")];
  if (!to) return { move: "unknown" };

  async function moveOf(): Promise<Range["move"]> {
    if (await contains(to, from)) return "forward";
    if (await contains(tip, to)) return (await contains(tip, from)) ? "back" : "force-push";
    if (from) return (await contains(from, to)) ? "back" : "force-push";
    return to && to.time > since ? "force-push" : "unknown";
  }
  if (!from) return { move: await moveOf() };

  const [move, marked] = await Promise.all([
    moveOf(),
    list("--left-right", "--date-order", `${from.commit}...${to.commit}`, "--", ...pathspecs),
  ]);
  const [added = [], removed = []] = [">", "<"].map((mark) =>
    marked.filter((line) => line.startsWith(mark)).map((line) => line.slice(1)),
  );
  const newest = (side: string[]): string[] => side.slice(0, limits.listedCommits);
  const commits = await readCommits(repository, [...newest(added), ...newest(removed)], signal);
  const listOf = (side: string[]): Range["added"] => ({
    items: newest(side).flatMap((id) => commits.get(id) ?? []),
    total: side.length,
  });
  return { move, added: listOf(added), removed: listOf(removed) };
}
