import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { problem, type Problem } from "@/lib/model/problem";
import { limits } from "@/lib/model/limits";
import { yieldIfBusy } from "@/lib/model/time-slice";
import type { UnlocatedProblem } from "./manifest";
import { isMissingSubmodule, lastExisting, missingSubmodule, realPathOf } from "./submodules";
import { overLimit } from "./limits";
import { entryAt, isListable, isResolvable } from "./sparse";

export interface Folder {
  /** On disk, with symlinks resolved. */
  real: string;
  /** The path as messages show it. */
  shown: string;
}

/** Ends the rendering of a Kustomization or a chart. */
export class Unrenderable extends Error {
  readonly problem: Problem;
  /** `problem`, and any more that were found before rendering stopped. */
  readonly problems: Problem[];

  constructor(complaint: UnlocatedProblem, file: string, line?: number) {
    super(complaint.message);
    this.problem = problem({ ...complaint, file, line });
    this.problems = [this.problem];
  }
}

/** The checkout is widened and the render repeated, so this is not shown. */
const notCheckedOut = {
  code: "not-checked-out",
  message: "This path is not in the sparse checkout.",
  fix: "Try again.",
};

/** Codes of problems with one reference alone, after which the next can be checked. An exceeded limit is not one. */
const ONE_REFERENCE = [
  "address-not-allowed",
  "missing-file",
  "missing-dependency",
  "missing-submodule",
  notCheckedOut.code,
];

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
      if (first) first.problems.push(...error.problems);
      else first = error;
      if (!error.problems.every(({ code }) => ONE_REFERENCE.includes(code))) break;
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

/** Refuses to list a folder that a sparse checkout has only in part. The rest would pass for deleted manifests. */
export function requireWhole(top: string | undefined, folder: Folder): void {
  if (!isListable(top, folder.real)) throw new Unrenderable(notCheckedOut, folder.shown);
}

/** The same for a path that leads to what a sparse checkout has left out. */
export async function requireResolvable(top: string | undefined, location: string): Promise<void> {
  if (!(await isResolvable(top, location))) throw new Unrenderable(notCheckedOut, relative(top ?? ".", location));
}

/** The same, and for a path that is, or leads into, a submodule whose files are not there. */
export async function requireCheckedOut(top: string | undefined, location: string): Promise<void> {
  await requireResolvable(top, location);
  const folder = await lastExisting(location);
  const found = await entryAt(folder);
  if (typeof found !== "string" && found.isFile()) return;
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
  const real = await realPathOf(location);
  const way = real ? relative(top ?? from, real).split(sep) : [];
  // A pipeline's clone keeps its token in .git.
  if (real && (leaves(top, real) || way.includes(".git"))) throw new Unrenderable(leadsOut(reference), file, line);
  await requireCheckedOut(top, location);
  return real;
}

const tooLarge = {
  code: "too-large",
  message: `The files to render are larger than the limit of ${limits.sourceBytes / 2 ** 20} MiB.`,
  fix: "Keep large data in an image or a volume. In a chart, list what it does not need in .helmignore.",
};

/** A smaller file is read or written on this thread. The trips to the thread pool would take ten times as long. */
export const SMALL_FILE_BYTES = 256 * 1024;

/** The first bytes of a file or a pipe. */
export async function readUpTo(file: string, bytes: number): Promise<Buffer> {
  await yieldIfBusy();
  const info = statSync(file);
  if (info.isFile() && info.size > 0 && info.size < SMALL_FILE_BYTES) return readFileSync(file).subarray(0, bytes);
  return Buffer.concat(await createReadStream(file, { end: bytes - 1 }).toArray());
}

/** Counts all that one Kustomization or chart is made of: read, fetched and unpacked. */
export class Budget {
  private bytes = 0;
  private entries = 0;

  spend(bytes: number, file: string, entries: number = 0): void {
    if ((this.bytes += bytes) > limits.sourceBytes) throw new Unrenderable(tooLarge, file);
    if ((this.entries += entries) > limits.folderEntries) throw new Unrenderable(overLimit.entries, file);
  }

  async read(real: string, file: string): Promise<Buffer> {
    const content = await readUpTo(real, limits.sourceBytes - this.bytes + 1);
    this.spend(content.length, file, 1);
    return content;
  }

  async collect(chunks: AsyncIterable<Uint8Array>, file: string): Promise<Buffer> {
    const all: Uint8Array[] = [];
    for await (const chunk of chunks) {
      this.spend(chunk.length, file);
      all.push(chunk);
    }
    return Buffer.concat(all);
  }
}
