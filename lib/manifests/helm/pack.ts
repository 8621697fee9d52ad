import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { extract } from "tar-stream";
import {
  eachReference,
  resolveReference,
  requireCheckedOut,
  requireWhole,
  Unrenderable,
  type Folder,
  Budget,
} from "@/lib/manifests/boundary";
import { decodeText } from "@/lib/manifests/encoding";
import type { ManifestFile } from "@/lib/model/request";
import { isPointer, lfsPointer } from "@/lib/manifests/unusable";
import { dependenciesOf, type ChartFiles, type Dependency, isPlainPath } from "./chart";
import { ignoredBy } from "./ignore";

/** The files of a packed chart, without the folder that they are all in. Nothing touches the disk. */
export async function unpackChart(archive: Buffer, file: string, budget: Budget): Promise<ChartFiles> {
  if (isPointer(archive)) throw new Unrenderable(lfsPointer, file);
  const fix = "Make it again with `helm package`.";
  const files: ChartFiles = new Map();
  try {
    const entries = extract();
    entries.end(await budget.collect(createGunzip().end(archive), file));
    for await (const entry of entries) {
      const { name, type } = entry.header;
      const content = await buffer(entry);
      budget.spend(0, file, 1);
      if (type === "directory") continue;
      const path = name.replace(/^\.\//, "");
      if (type !== "file" || !isPlainPath(path)) {
        const message = `The archive holds ${JSON.stringify(name)}, which is a link or leads out of the chart.`;
        throw new Unrenderable({ code: "outside-source", message, fix }, file);
      }
      if (path.includes("/")) files.set(path.slice(path.indexOf("/") + 1), content);
    }
  } catch (error) {
    if (error instanceof Unrenderable) throw error;
    files.clear();
  }
  if (files.has("Chart.yaml")) return files;
  throw new Unrenderable({ code: "bad-chart", message: "This is not a packed Helm chart.", fix }, file);
}

type Ignored = ReturnType<typeof ignoredBy>;

function circular(file: string, line?: number): Unrenderable {
  const message = "This leads back to a folder that holds it.";
  return new Unrenderable({ code: "bad-chart", message, fix: "Remove the symlink or the dependency." }, file, line);
}

class Packer {
  private readonly budget = new Budget();

  constructor(private readonly top: string | undefined) {}

  /** `within` holds the folders that are being read. */
  async chart(folder: Folder, within: string[], outer: Ignored = () => false): Promise<ChartFiles> {
    requireWhole(this.top, folder);
    const rules = await resolveReference(this.top, folder.real, ".helmignore", join(folder.shown, ".helmignore"));
    const own = ignoredBy(rules ? decodeText(await this.budget.read(rules, folder.shown)) : "");
    const ignored: Ignored = (path, isFolder) => own(path, isFolder) || outer(path, isFolder);
    const files = await this.folder(folder, "", ignored, within);
    await eachReference(dependenciesOf({ shown: folder.shown, files }), async (dependency) => {
      if (/^file:/i.test(dependency.repository)) await this.vendor(dependency, folder, files, [...within, folder.real]);
    });
    return files;
  }

  private async folder(folder: Folder, prefix: string, ignored: Ignored, within: string[]): Promise<ChartFiles> {
    if (within.includes(folder.real)) throw circular(folder.shown);
    requireWhole(this.top, folder);
    const files: ChartFiles = new Map();
    const entries = await readdir(folder.real, { withFileTypes: true });
    if (entries.length <= 1) await requireCheckedOut(this.top, folder.real);
    this.budget.spend(0, folder.shown, entries.length);
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    await eachReference(entries, async (entry) => {
      const [path, shown] = [prefix + entry.name, join(folder.shown, entry.name)];
      if (entry.name === ".git" || ignored(path, entry.isDirectory())) return;
      if (entry.isSymbolicLink() && ignored(path, true)) return;
      const real = entry.isSymbolicLink()
        ? await resolveReference(this.top, folder.real, entry.name, shown)
        : join(folder.real, entry.name);
      if (!real) {
        const fix = "Correct it, or list it in .helmignore.";
        throw new Unrenderable({ code: "missing-file", message: "This symlink points at nothing.", fix }, shown);
      }
      const info = statSync(real);
      if (info.isFile()) files.set(path, asUtf8(path, await this.budget.read(real, shown)));
      if (!info.isDirectory()) return;
      const deeper = [...within, folder.real];
      if (prefix === "charts/") {
        const inner = await this.chart({ real, shown }, deeper, (name, isFolder) =>
          ignored(`${path}/${name}`, isFolder),
        );
        for (const [name, content] of inner) files.set(`${path}/${name}`, content);
      } else {
        for (const [name, content] of await this.folder({ real, shown }, `${path}/`, ignored, deeper))
          files.set(name, content);
      }
    });
    return files;
  }

  /** The folder wins over an archive of it that `helm dependency build` left in charts/. */
  private async vendor(dependency: Dependency, from: Folder, files: ChartFiles, within: string[]): Promise<void> {
    const { name, repository, file, line } = dependency;
    const reference = repository.replace(/^file:(\/\/)?/i, "");
    const real = await resolveReference(this.top, from.real, reference, file, line);
    if (!real || !statSync(real).isDirectory() || /^charts\/[^/]+$/.test(relative(from.real, real))) return;
    if (within.includes(real)) throw circular(file, line);
    const place = `charts/${encodeURIComponent(name)}`;
    for (const path of files.keys()) {
      if (path.startsWith(place) && /^(\/|-v?\d+\.\d.*\.tgz$)/.test(path.slice(place.length))) files.delete(path);
    }
    for (const [path, content] of await this.chart({ real, shown: join(from.shown, reference) }, within)) {
      files.set(`${place}/${path}`, content);
    }
  }
}

/** Helm reads templates only as UTF-8. Other files are data, and stay as they are. */
function asUtf8(path: string, content: Buffer): Buffer {
  const isText = /^(templates\/|crds\/|(Chart|values)\.yaml$|values\.schema\.json$)/.test(path);
  return isText && /^(fffe|feff)/.test(content.toString("hex", 0, 2)) ? Buffer.from(decodeText(content)) : content;
}

function asManifestFile(path: string, files: ChartFiles): ManifestFile {
  return {
    path,
    text: "",
    chart: Object.fromEntries([...files].map(([name, content]) => [name, content.toString("base64")])),
  };
}

/** Reads a chart and its `file://` dependencies, to be rendered where the cluster and the variables are known. */
export async function packChart(folder: Folder, top: string | undefined): Promise<ManifestFile> {
  return asManifestFile(folder.shown, await new Packer(top).chart(folder, []));
}

/** The same for what `helm package` made. */
export async function packArchive(real: string, shown: string): Promise<ManifestFile> {
  const budget = new Budget();
  return asManifestFile(shown, await unpackChart(await budget.read(real, shown), shown, budget));
}
