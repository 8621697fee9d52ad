import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { problem, type Problem } from "@/lib/model/problem";
import type { UnlocatedProblem } from "./manifest";
import { isMissingSubmodule, lastExisting, missingSubmodule } from "./submodules";

export interface Folder {
  /** On disk, with symlinks resolved. */
  real: string;
  /** The path as messages show it. */
  shown: string;
}

/** Ends the rendering of a Kustomization or a chart. */
export class Unrenderable extends Error {
  readonly problem: Problem;
  /** Further problems that were found before rendering stopped. */
  readonly furtherProblems: Problem[] = [];

  constructor(complaint: UnlocatedProblem, file: string, line?: number) {
    super(complaint.message);
    this.problem = problem({ ...complaint, file, line });
  }
}

/** Codes of problems with one reference alone, after which the next can be checked. An exceeded limit is not one. */
const ONE_REFERENCE = ["address-not-allowed", "missing-file", "missing-dependency", "missing-submodule"];

/** Takes each step in turn, and goes on past a reference that is refused, so that all of them are thrown at once. */
export async function eachReference<Item>(
  items: Iterable<Item>,
  step: (item: Item) => Promise<unknown>,
): Promise<void> {
  let first: Unrenderable | undefined;
  for (const item of items) {
    try {
      await step(item);
    } catch (error) {
      if (!(error instanceof Unrenderable)) throw error;
      const found = [error.problem, ...error.furtherProblems];
      if (first) first.furtherProblems.push(...found);
      else first = error;
      if (!found.every(({ code }) => ONE_REFERENCE.includes(code))) break;
    }
  }
  if (first) throw first;
}

export function leaves(top: string | undefined, path: string): boolean {
  const way = top === undefined ? "" : relative(top, path);
  return way.split(sep)[0] === ".." || isAbsolute(way);
}

/** The top of the Git working tree that a folder is in. A pipeline's `-f` names a branch's files too. */
export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Refuses a path that is, or leads into, a submodule whose files are not there. It would pass for deleted manifests. */
export async function requireCheckedOut(top: string | undefined, location: string): Promise<void> {
  const folder = await lastExisting(location);
  if (leaves(top, folder) || !(await isMissingSubmodule(folder))) return;
  throw new Unrenderable(missingSubmodule, relative(top ?? ".", folder) || ".");
}

function leadsOut(reference: string): UnlocatedProblem {
  return {
    code: "outside-source",
    message: `${reference} leads out of the repository.`,
    fix: "Use a relative path, and keep what it names, and whatever a symlink points at, inside the repository.",
  };
}

/** Where a path that `file` holds really leads, or nothing if there is no such file. It may not leave `top`. */
export async function resolveReference(
  top: string | undefined,
  from: string,
  reference: string,
  file: string,
  line?: number,
): Promise<string | undefined> {
  const location = resolve(from, reference);
  // Checked before the disk is asked, so that the answer does not tell which files exist outside.
  if (isAbsolute(reference) || leaves(top, location)) throw new Unrenderable(leadsOut(reference), file, line);
  const real = await realpath(location).catch(() => undefined);
  // A pipeline's clone keeps its token in .git.
  if (
    real &&
    (leaves(top, real) ||
      relative(top ?? from, real)
        .split(sep)
        .includes(".git"))
  ) {
    throw new Unrenderable(leadsOut(reference), file, line);
  }
  await requireCheckedOut(top, location);
  return real;
}
