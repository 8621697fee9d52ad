import { repositoriesOf, type Repository } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import { SOURCE } from "@/lib/model/component-commits";
import { worstPipeline } from "@/lib/model/component-words";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import { forkRepository } from "@/lib/model/forge";
import type { Branch, BranchList } from "@/lib/model/project";
import { within } from "@/lib/model/waiting";
import type { Context } from "@/lib/operations/context";
import { forgesOf } from "./project-forge";
import { MOST_ROWS, readReference, searchBranches } from "./search";

/** A search for a request asks each remote, and one that hangs must not hold up the rest. */
const ANSWER_MS = 5000;

interface Answer {
  repository: Repository;
  rows: Branch[];
  error?: unknown;
}

function noAnswer(): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "git-unreachable",
    message: "The repository has not answered yet.",
    fix: "A large one takes a while the first time. If it stays so, check the network.",
  });
}

/** One row for each branch. It shows the newest of the branch's commits. */
function merged({ projects }: Context, answers: Answer[], text: string): Branch[] {
  const found = answers.flatMap(({ rows }) => rows).sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  const names = [...new Set(found.map(({ name }) => name))].sort((a, b) => Number(b === text) - Number(a === text));
  return names.slice(0, MOST_ROWS).flatMap((name) => {
    const same = found.filter((row) => row.name === name);
    const repositories = answers.flatMap(({ repository, rows }) => {
      const row = rows.find((each) => each.name === name);
      // A repository has the branch even if its own answer was cut short, or a request's words led to it.
      const commit = row?.commit ?? projects.latestCommit(repository, name);
      return commit ? { name: repository.name, commit, request: row?.request } : [];
    });
    const request = same.find((row) => row.request)?.request;
    const pipeline = worstPipeline(same.map((row) => row.pipeline));
    return same[0] ? { ...same[0], request, pipeline, repositories } : [];
  });
}

/** Searches a project's repositories side by side. One that cannot be read is named, and hides no other. */
export async function searchRepositories(context: Context, project: Project, search: string = ""): Promise<BranchList> {
  const text = search.trim();
  const only = forkRepository(text);
  const ask = (waitsOnMiss: boolean): Promise<Answer[]> =>
    Promise.all(
      repositoriesOf(project).map(async (repository): Promise<Answer> => {
        if (only && only !== repository.name) return { repository, rows: [] };
        const forge = forgesOf(project, context.clock).find((each) => each.repository === repository);
        const name = repository.name === SOURCE ? undefined : repository.name;
        try {
          const place = { of: repository, name, forge, waitsOnMiss };
          const isListed = await context.projects.git(repository).isListed();
          const rows = isListed && (await within(ANSWER_MS, searchBranches(context, place, text)));
          return rows ? { repository, rows } : { repository, rows: [], error: noAnswer() };
        } catch (error) {
          return { repository, rows: [], error };
        }
      }),
    );
  // Most branches are missing from some repository, so the remotes are waited for only when all lack it.
  const first = await ask(false);
  const isMiss = first.every(({ rows }) => rows.length === 0) && !readReference(text);
  const answers = isMiss ? await ask(true) : first;

  const items = merged(context, answers, text);
  const failures = answers.flatMap(({ repository, error }) =>
    error ? { repository, error: toOffshootError(error) } : [],
  );
  // The repository that knows a request says why it cannot be launched.
  const refusal = failures.find(({ error }) => error.class === "not-found");
  if (refusal && items.length === 0) throw refusal.error;
  const unread = failures
    .filter(({ error }) => error.class !== "not-found")
    .map(({ repository, error: { message, fix } }) => ({ repository: repository.name, message, fix }));
  return { items, ...(unread.length > 0 && { unread }) };
}
