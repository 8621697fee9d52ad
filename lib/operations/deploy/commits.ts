import { commitLinker } from "@/lib/config/commit-link";
import type { CommitList, CommitRange } from "@/lib/model/commits";
import { withTimeout } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import type { Range } from "@/lib/sources/git/range";
import type { Draft, Rendered } from "./draft";

/** Only the cache is read, beside the plan. A history that takes longer goes unlisted. */
const TIMEOUT_MS = 2000;
const COMMIT = /^[0-9a-f]{7,40}$/i;

interface Position {
  branch: string | null;
  commit: string | null;
}

async function rangeOf(
  { projects, signal }: Context,
  { project, record }: Target,
  rendered: Rendered,
  [before, after]: [Position, Position],
): Promise<CommitRange[]> {
  const [from, to] = [before.commit ?? "", after.commit ?? ""];
  if (!project || !record || !("git" in project.source) || !COMMIT.test(from) || !COMMIT.test(to)) return [];
  if (from.startsWith(to) || to.startsWith(from)) return [];
  const tip = after.branch === null ? undefined : projects.latestCommit(project, after.branch);
  const range = await projects
    .range(project, { from, to, tip, since: record.deployedAt }, withTimeout(TIMEOUT_MS, signal))
    .catch((): Range => ({ move: "unknown" }));
  // An upload's commit is the caller's word, and nothing has fetched it.
  if (rendered.uploaded && !range.added) return [];

  const link = commitLinker(project.source.git, project.forge);
  const listed = (list: Range["added"]): CommitList | undefined =>
    list && {
      items: list.items.map(({ commit, message, author }) => ({ commit, subject: message, author, url: link(commit) })),
      total: list.total,
    };
  const known = { from, to, added: listed(range.added), removed: listed(range.removed) };
  if (rendered.rollbackOf !== undefined) return [{ ...known, move: "rollback" }];
  if (before.branch === after.branch) return [{ ...known, move: range.move }];
  return [{ ...known, move: "other-branch", branches: { from: before.branch ?? from, to: after.branch ?? to } }];
}

/**
 * The commits since what runs now, for the plan, and since the current revision, for the next one. The two differ
 * after a deploy that changed no object, and so made no revision. This never rejects.
 */
export async function commitsOf(context: Context, target: Target, rendered: Rendered): Promise<Draft["commits"]> {
  const { record, previous, branch } = target;
  if (!record) return {};
  async function since(commit: string | null): Promise<CommitRange[] | undefined> {
    const before = { branch: record?.branch ?? null, commit };
    const ranges = await rangeOf(context, target, rendered, [before, { branch, commit: rendered.commit }]);
    return ranges.length > 0 ? ranges : undefined;
  }
  const running = since(record.commit);
  const stored = previous && previous.commit !== record.commit ? since(previous.commit) : running;
  return { plan: await running, revision: await stored };
}
