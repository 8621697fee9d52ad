import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, join, normalize, resolve } from "node:path";
import { isMap } from "@/lib/kube/object";
import { isOffshootError, OffshootError } from "@/lib/model/error";
import { limits } from "@/lib/model/limits";
import { problem, type Problem } from "@/lib/model/problem";
import type { ManifestFile } from "@/lib/model/request";
import { leaves, readUpTo, repositoryOf, requireCheckedOut, requireWhole, Unrenderable, type Folder } from "./boundary";
import { decodeText } from "./encoding";
import { packArchive } from "./helm/pack";
import { kustomizationNames } from "./kustomize/build";
import { overLimit, Unreadable } from "./limits";
import type { UnlocatedProblem } from "./manifest";
import { type RenderRestrictions, markerAmong, renderFolder } from "./renderers";
import { isResolvable } from "./sparse";

const manifestName = /\.(ya?ml|json)$/i;
/** Files that are skipped with no warning: prose, scripts, and what editors and systems leave behind. */
const noise = /\.(md|mdx|rst|adoc|html|sh|[cm]?[jt]s|py|go|rb|sw[op])$|~$|^\.[_#]|^#.*#$|^README/i;
/** `..data` and the like are a mounted ConfigMap's own copies of its files. */
const neverEntered = /^(\.git|node_modules|__MACOSX|\.\..*)$/;
const GLANCE_BYTES = 16_384;

const outside = {
  code: "outside-source",
  message: "This path leads out of the project's source.",
  fix: "Keep the manifests, and whatever their symlinks point at, inside the repository.",
};

function looksLikeManifest(text: string): boolean {
  return /(^|[\r\n])apiVersion:|"apiVersion"\s*:/.test(text) && /(^|[\r\n])kind:|"kind"\s*:/.test(text);
}

function explain(error: unknown, path: string): UnlocatedProblem {
  const code = isMap(error) && typeof error.code === "string" ? error.code : undefined;
  if (!code || isOffshootError(error)) throw error;
  if (code === "ENOENT" || code === "ENOTDIR") {
    const fix = /^https?:/.test(path)
      ? "Download it and pipe it to `-f -`."
      : "Check the path, and what it points at if it is a symlink.";
    return { code: "missing-file", message: `There is no file or folder ${path}.`, fix };
  }
  const fix = code === "ELOOP" ? "Remove the symlink that points at itself." : "Check its permissions.";
  return { code: "unreadable-file", message: `${path} cannot be read (${code}).`, fix };
}

interface Collected {
  files: ManifestFile[];
  blockers: Problem[];
}

class Walk implements Collected {
  readonly files: ManifestFile[] = [];
  readonly blockers: Problem[] = [];
  /** Files already read, so that one reached twice by symlinks or overlapping paths is read once. */
  private readonly seen = new Set<string>();
  private bytes = 0;
  private entries = 0;

  constructor(
    private readonly root: string | undefined,
    private readonly confinement: RenderRestrictions,
  ) {}

  /** A path that the user gave is read whatever its name, and may be a pipe, as `<(...)` is. */
  async named(path: string): Promise<void> {
    await this.attempt(path, async () => {
      const location = resolve(this.root ?? "", path);
      if (leaves(this.root, location)) return this.block(outside, path);
      await requireCheckedOut(this.root, location);
      const info = await stat(location);
      const real = info.isFile() || info.isDirectory() || this.root ? await realpath(location) : location;
      if (leaves(this.root, real)) return this.block(outside, path);
      if (info.isDirectory()) await this.folder({ real, shown: normalize(path) }, false);
      else if (markerAmong([basename(path)])) await this.named(dirname(path));
      else if (path.endsWith(".tgz")) this.files.push(await packArchive(real, path));
      else await this.read(real, path);
    });
  }

  private async folder(folder: Folder, hidden: boolean): Promise<void> {
    if (this.seen.has(folder.real)) return;
    if (!hidden) this.seen.add(folder.real);
    const entries = await readdir(folder.real, { withFileTypes: true });
    if ((this.entries += entries.length) > limits.folderEntries) throw new Unreadable(overLimit.entries);
    if (!hidden && entries.length <= 1) await requireCheckedOut(this.root, folder.real);
    const marker = hidden ? undefined : markerAmong(entries.map(({ name }) => name));
    // A Kustomization names all that it reads.
    if (!kustomizationNames.includes(marker ?? "")) requireWhole(this.root, folder);
    if (marker) {
      const top = this.root ?? repositoryOf(folder.real);
      for (const file of await renderFolder({ ...folder, top }, marker, this.confinement)) this.files.push(file);
      return;
    }
    // By code unit, so that the order does not depend on the locale.
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const { name } = entry;
      if (neverEntered.test(name) || (!entry.isDirectory() && noise.test(name) && !/^README.*\.ya?ml$/i.test(name)))
        continue;
      const [location, shown] = [join(folder.real, name), join(folder.shown, name)];
      await this.attempt(
        shown,
        async () => {
          if (entry.isSymbolicLink()) return hidden ? undefined : this.link(location, shown);
          if (entry.isDirectory()) return this.folder({ real: location, shown }, hidden || name.startsWith("."));
          if (entry.isFile()) return this.file(location, shown, hidden);
        },
        hidden || name.startsWith(".") || !(entry.isDirectory() || manifestName.test(name)),
      );
    }
  }

  private async link(location: string, shown: string): Promise<void> {
    const hidden = basename(shown).startsWith(".");
    if (!hidden && (!extname(shown) || manifestName.test(shown))) await requireCheckedOut(this.root, location);
    // Under any other name it may still lead to a folder of manifests.
    else if (!(await isResolvable(this.root, location))) return;
    const real = await realpath(location).catch((error: unknown) => {
      if (hidden || extname(shown)) throw error;
    });
    // It may have been meant to lead to a folder of manifests.
    if (!real) return void this.files.push({ path: shown, text: "", skipped: "link" });
    const info = await stat(real);
    if (leaves(this.root, real)) {
      if (!hidden && (info.isDirectory() || manifestName.test(shown))) this.block(outside, shown);
    } else if (info.isDirectory()) await this.folder({ real, shown }, hidden);
    else if (info.isFile()) await this.file(real, shown, false);
  }

  private async file(real: string, shown: string, hidden: boolean): Promise<void> {
    const name = basename(shown);
    const wanted = !hidden && manifestName.test(name);
    // `.gitlab-ci.yml` and Offshoot's own file often lie beside the manifests.
    if (wanted && !name.startsWith(".") && !/^offshoot\.ya?ml$/.test(name)) return this.read(real, shown);
    if (!looksLikeManifest(decodeText(await readUpTo(real, GLANCE_BYTES)))) return;
    if (wanted) await this.read(real, shown);
    else if (!this.seen.has(real)) this.files.push({ path: shown, text: "", skipped: hidden ? "hidden" : "extension" });
  }

  private async read(real: string, shown: string): Promise<void> {
    if (this.seen.has(real)) return;
    this.seen.add(real);
    const bytes = await readUpTo(real, limits.manifestBytes - this.bytes + 1);
    if ((this.bytes += bytes.length) > limits.manifestBytes) throw new Unreadable(overLimit.bytes);
    this.files.push({ path: shown, text: decodeText(bytes) });
  }

  /** What would not have been deployed anyway is `optional`, and may be unreadable. */
  private async attempt(shown: string, step: () => Promise<void>, optional: boolean = false): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (error instanceof Unrenderable) return void this.blockers.push(...error.problems);
      const complaint = explain(error, shown);
      if (!optional) this.block(complaint, shown);
    }
  }

  private block(complaint: UnlocatedProblem, file: string): void {
    this.blockers.push(problem({ ...complaint, file }));
  }
}

/** The manifest files at these paths, in a stable order. With a `root`, paths start there and nothing may leave it. */
export async function collectFiles(
  paths: readonly string[],
  root?: string,
  confinement: RenderRestrictions = {},
): Promise<Collected> {
  const walk = new Walk(root === undefined ? undefined : await realpath(root).catch(() => resolve(root)), confinement);
  for (const path of paths) {
    try {
      await walk.named(path);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      return { files: [], blockers: [problem({ ...error.complaint, file: path })] };
    }
  }
  const read = new Set(walk.files.flatMap(({ path, skipped }) => (skipped ? [] : normalize(path))));
  return { files: walk.files.filter(({ path, skipped }) => !skipped || !read.has(path)), blockers: walk.blockers };
}

/** As `collectFiles`, for a caller that sends the files on. What would block a plan is thrown. */
export async function readManifestFiles(
  paths: readonly string[],
  root?: string,
  confinement?: RenderRestrictions,
): Promise<ManifestFile[]> {
  const { files, blockers } = await collectFiles(paths, root, confinement);
  const [first] = blockers;
  if (first) throw new OffshootError({ ...first, class: "invalid", problems: blockers });
  return files;
}
