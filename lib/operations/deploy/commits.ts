import { commitLinker } from "@/lib/config/commit-link";
import { componentsOf, type ProjectComponent } from "@/lib/config/components";
import type { CommitList, CommitRange } from "@/lib/model/commits";
import type { ComponentCommits } from "@/lib/model/component";
import { allComponents, headOf, SOURCE } from "@/lib/model/component-commits";
import { withTimeout } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import type { Range, RangeQuery } from "@/lib/sources/git/range";
import type { Draft, Rendered } from "./draft";

/** Only the cache is read, beside the plan. A history that takes longer stays unlisted, so a busy server needs room. */
const TIMEOUT_MS = 15_000;
const COMMIT = /^[0-9a-f]{7,40}$/i;

type Running = ComponentCommits & { branch: string | null; commit: string | null };

/** What is about to run. */
type Arriving = Pick<Rendered, "commit" | "source" | "components" | "uploaded" | "rollbackOf">;

interface Position {
  branch: string | null;
  commit: string;
  /** The branch's own commit, which tells a force push from a merge where `paths` make `commit` an older one. */
  head: string;
}

function positionOf(running: Running, name: string): Position | undefined {
  const found = allComponents(running).find((each) => each.name === name);
  if (found) return { ...found, head: headOf(found) };
  const { branch, commit } = running;
  return name === SOURCE && commit && COMMIT.test(commit) ? { branch, commit, head: commit } : undefined;
}

async function rangeOf(
  { projects, signal }: Context,
  { repository, paths }: ProjectComponent,
  [before, after]: [Position, Position],
  query: Pick<RangeQuery, "since" | "except">,
): Promise<CommitRange> {
  const tip = after.branch === null ? undefined : projects.latestCommit(repository, after.branch);
  const range = await projects
    .git(repository)
    .range({ ...query, from: before.head, to: after.head, tip, paths }, withTimeout(TIMEOUT_MS, signal))
    .catch((): Range => ({ move: "unknown" }));
  const link = commitLinker(repository.source.git, repository.forge);
  const listed = (list: Range["added"]): CommitList | undefined =>
    list && {
      items: list.items.map(({ commit, message, author }) => ({ commit, subject: message, author, url: link(commit) })),
      total: list.total,
    };
  const known = { from: before.commit, to: after.commit, added: listed(range.added), removed: listed(range.removed) };
  if (before.branch === after.branch) return { ...known, move: range.move };
  const branches = { from: before.branch ?? known.from, to: after.branch ?? known.to };
  return { ...known, move: "other-branch", branches };
}

async function rangesSince(
  context: Context,
  { project, record, branch }: Target,
  rendered: Arriving,
  old: Running,
): Promise<CommitRange[] | undefined> {
  if (!project || !record) return undefined;
  const all = componentsOf(project);
  const now = { ...rendered, branch };
  async function rangesOf(component: ProjectComponent): Promise<CommitRange[]> {
    const { name, repository } = component;
    const [before, after] = [positionOf(old, name), positionOf(now, name)];
    if (!before || !after || before.commit.startsWith(after.commit) || after.commit.startsWith(before.commit))
      return [];
    // In a monorepo the source lists only what its folders' components do not.
    const inside = all.filter(
      (other) =>
        name === SOURCE &&
        other.repository === repository &&
        positionOf(old, other.name)?.head === before.head &&
        positionOf(now, other.name)?.head === after.head,
    );
    const except = inside.flatMap(({ paths }) => paths ?? []);
    const range = await rangeOf(context, component, [before, after], { since: record?.deployedAt ?? "", except });
    // An upload's commit is the caller's word, and nothing has fetched it.
    if (rendered.uploaded && name === SOURCE && !range.added) return [];
    if (except.length > 0 && range.added?.total === 0 && range.removed?.total === 0) return [];
    const rollback = rendered.rollbackOf !== undefined && { move: "rollback" as const, branches: undefined };
    return [{ ...(allComponents(now).length > 0 && { component: name }), ...range, ...rollback }];
  }
  const sourceLast = all.toSorted((a, b) => Number(a.name === SOURCE) - Number(b.name === SOURCE));
  const ranges = (await Promise.all(sourceLast.map(rangesOf))).flat();
  return ranges.length > 0 ? ranges : undefined;
}

/**
 * The commits since what runs now, for the plan, and since the current revision, for the next one. The two differ
 * after a deploy that changed no object, and so made no revision. This never rejects.
 */
export async function commitRangesOf(context: Context, target: Target, rendered: Arriving): Promise<Draft["commits"]> {
  const { record, previous } = target;
  if (!record) return {};
  const ids = (of: Omit<Running, "branch">): string => [of.commit, ...allComponents(of).map(headOf)].join();
  const running = rangesSince(context, target, rendered, record);
  const stored =
    previous && ids(previous) !== ids(record)
      ? rangesSince(context, target, rendered, { ...previous, branch: record.branch })
      : running;
  return { plan: await running, revision: await stored };
}
