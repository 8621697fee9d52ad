import { componentsOf, repositoriesOf, type Repository } from "@/lib/config/components";
import type { Project } from "@/lib/config/project";
import { SOURCE } from "@/lib/model/component-commits";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import type { Context } from "@/lib/operations/context";
import type { Target } from "@/lib/operations/target";
import type { RefListing } from "@/lib/sources/git/ref-listing";
import { noteKey } from "@/lib/sources/names";
import { refsNamed } from "./component-refs";

/** A repository as a deploy finds it. */
export interface Surveyed {
  repository: Repository;
  listing: RefListing;
  hasBranch: boolean;
  /** The branch's request has ended, so the repository gives its fallback. */
  ended: boolean;
}

/** Puts the component's name before an error of its repository. */
export function blameComponent(name: string): (error: unknown) => never {
  return (error) => {
    if (!isOffshootError(error)) throw error;
    const named = (text: string): string => `${name === SOURCE ? "The source" : `The component ${name}`}: ${text}`;
    const problems = error.problems.map((found) => ({ ...found, message: named(found.message) }));
    const { code, fix, message } = error;
    throw new OffshootError({ class: error.class, code, fix, message: named(message), problems, cause: error });
  };
}

/** Asks all of a project's repositories side by side. One that does not answer fails the deploy. */
export async function surveyRepositories(
  { projects, store, signal }: Context,
  project: Project,
  { branch, record }: Target,
  overrides: Map<string, string>,
): Promise<Surveyed[]> {
  const all = await Promise.all(
    repositoriesOf(project).map(async (repository): Promise<Surveyed> => {
      const own = componentsOf(project).filter((component) => component.repository === repository);
      const names = [branch, ...own.flatMap(({ name, fallback }) => [overrides.get(name), fallback])];
      const refs = names.flatMap((name) => refsNamed(name, repository.name));
      const [listing, note] = await Promise.all([
        projects.git(repository).list(refs, signal).catch(blameComponent(repository.name)),
        project.forge && branch ? store.branchNotes.read(noteKey(project.name, branch, repository.name)) : undefined,
      ]);
      const hasBranch = refsNamed(branch, repository.name).some((ref) => listing.refs.has(ref));
      const ended = note?.ended !== undefined && note.ended.commit === listing.refs.get(`refs/heads/${branch}`);
      return { repository, listing, hasBranch, ended };
    }),
  );
  // Whoever launches a branch after all its requests have ended means that branch.
  const isRevived = !record && all.every(({ hasBranch, ended }) => ended || !hasBranch);
  return isRevived ? all.map((each) => ({ ...each, ended: false })) : all;
}

/** The repository that has a commit. Some may share their history, so the likeliest is taken. */
export async function ownerOfCommit(
  { projects, signal }: Context,
  surveyed: Surveyed[],
  commit: string,
): Promise<Repository | undefined> {
  const likeliestFirst = surveyed.toSorted((a, b) => Number(b.hasBranch) - Number(a.hasBranch));
  const atTip = likeliestFirst.find(({ listing }) =>
    [...listing.refs.values()].some((id) => id.startsWith(commit.toLowerCase())),
  );
  if (atTip) return atTip.repository;
  const found = await Promise.all(
    likeliestFirst.map(({ repository }) =>
      projects.git(repository).describe(commit, undefined, signal).catch(blameComponent(repository.name)),
    ),
  );
  return likeliestFirst.find((_, index) => found[index])?.repository;
}
