import { lstatSync, type Stats } from "node:fs";
import { readlink } from "node:fs/promises";
import { isAbsolute, join, parse, relative, sep } from "node:path";
import { yieldIfBusy } from "@/lib/model/time-slice";
import { MAX_LINKS } from "./submodules";

/** A longer path is asked for a part at a time, since it becomes an argument of Git. */
const LONGEST_PATH = 1000;

/** The checkouts that are being read and hold only part of their commit, by their real path. */
const watched = new Map<string, Set<SparseView>>();

/** A path from the top of a repository, and the folders that hold it, from `.` down. */
export function pathAndParents(path: string): string[] {
  const names = path.split("/").filter((name) => name !== "" && name !== ".");
  return [".", ...names.map((_, index) => names.slice(0, index + 1).join("/"))];
}

/**
 * Notes what a reader wants of a sparse checkout. It does so apart from the reader's result, so a reader that takes a
 * failure for an optional file's absence cannot hide that the file was never checked out.
 */
export class SparseView {
  /** What the checkout lacks, and its commit may have. A folder that is needed whole ends in `/`. */
  readonly missed = new Set<string>();
  /** Those of `paths` that the reader asked for, and did not just pass through. */
  readonly used = new Set<string>();
  private readonly paths: Set<string>;

  /** At and under each of `paths`, the folder `top` is as the commit is. */
  constructor(
    private readonly top: string,
    paths: readonly string[],
  ) {
    this.paths = new Set(paths);
  }

  async during<Result>(read: () => Promise<Result>): Promise<Result> {
    const views = watched.get(this.top) ?? new Set();
    watched.set(this.top, views.add(this));
    try {
      return await read();
    } finally {
      views.delete(this);
      if (views.size === 0) watched.delete(this.top);
    }
  }

  /** Notes that the reader came to a place, and with `rest` went on from it. Gives whether the disk tells the truth there. */
  visit(real: string, rest: string): boolean {
    const path = relative(this.top, real).replaceAll(sep, "/") || ".";
    if (path.split("/")[0] === ".." || isAbsolute(path)) return true;
    const way = pathAndParents(path + rest);
    const asked = [...way.slice(way.indexOf(path)), ...(rest === "/" ? [`${path}/`] : [])];
    for (const each of asked) if (this.paths.has(each)) this.used.add(each);
    return way.some((each) => this.paths.has(each) || this.paths.has(`${each}/`));
  }

  require(real: string, rest: string): boolean {
    if (this.visit(real, rest)) return true;
    this.missed.add((relative(this.top, real).replaceAll(sep, "/") || ".") + rest);
    return false;
  }
}

const viewsOf = (top: string): SparseView[] => [...(watched.get(top) ?? [])];

function isKnown(top: string, real: string, rest: string): boolean {
  return viewsOf(top)
    .map((view) => view.require(real, rest))
    .every(Boolean);
}

/** Whether a folder has all that its commit has in it. If not, the checkout is widened to it. */
export function isListable(top: string | undefined, folder: string): boolean {
  return top === undefined || isKnown(top, folder, "/");
}

/** What is at a path, without following a last symlink, or else the error's code. */
export async function entryAt(path: string): Promise<Stats | string> {
  await yieldIfBusy();
  try {
    return lstatSync(path);
  } catch (error) {
    return String((error as NodeJS.ErrnoException).code);
  }
}

/**
 * Whether a path leads where it would in a whole checkout, be that nowhere. If not, the checkout is widened to it.
 * It goes a name at a time, as the kernel does, since a link's `a/../b` needs `a` too.
 */
export async function isResolvable(top: string | undefined, location: string): Promise<boolean> {
  if (top === undefined || !watched.has(top)) return true;
  let [at, names, links] = [top, relative(top, location).split(sep), 0];
  while (names.length > 0 && links <= MAX_LINKS) {
    const name = names.shift() ?? "";
    const next = join(at, name);
    const found = await entryAt(next);
    if (typeof found === "string") {
      const rest = names.flatMap((each) => (each === "" || each === "." ? [] : `/${each}`)).join("");
      const isPlain = !names.includes("..") && !rest.includes("\0") && rest.length < LONGEST_PATH;
      return found !== "ENOENT" || isKnown(top, next, isPlain ? rest : "");
    }
    const isPassage = found.isDirectory() && names.length > 0 && (name === ".." || names[0] !== "..");
    if (!isPassage) for (const view of viewsOf(top)) view.visit(next, "");
    if (found.isSymbolicLink()) {
      const target = await readlink(next);
      [at, names, links] = [parse(target).root || at, [...target.split(sep), ...names], links + 1];
    } else at = next;
  }
  return true;
}
