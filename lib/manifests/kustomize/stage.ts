import { createHash, randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { stringifyExact } from "@/lib/kube/json";
import { isMap, type JsonMap } from "@/lib/kube/object";
import { setAt, textAt } from "@/lib/kube/path";
import {
  eachReference,
  requireResolvable,
  resolveReference,
  Unrenderable,
  type Folder,
  Budget,
} from "@/lib/manifests/boundary";
import { readData } from "@/lib/manifests/data";
import { decodeText } from "@/lib/manifests/encoding";
import { isPointer, lfsPointer, requireUsable } from "@/lib/manifests/unusable";
import type { Workspace } from "@/lib/manifests/workspace";
import { build, kustomizationNames } from "./build";
import { takeCharts, type HelmChart } from "./chart-entries";
import {
  refusals,
  folded,
  isInline,
  kustomizationFields,
  pluginFields,
  referencesIn,
  type Reference,
} from "./references";
import { fetchFile, fetchManifests, isRemote, mayBeFile, remoteBase, type Fetching, Clones } from "./remote";

/** A Kustomization's folder, and the top of the repository that it may not leave. */
export interface Base extends Folder {
  top: string | undefined;
}

/** Where a reference is written. */
interface Site {
  base: Base;
  file: string;
  line?: number;
}

export interface ChartItem {
  kustomization: JsonMap;
  chart: HelmChart;
  /** The folder that Kustomize looks for the chart in, before it fetches it. */
  home: string;
  site: Site;
}

const MAX_REMOTES = 50;

/** A file of the branch's with the same name would be copied over one that was checked. */
export function unguessableName(): string {
  return `.${randomUUID()}.yaml`;
}

/**
 * Copies a Kustomization, and all that it refers to, into the workspace. Each one is written anew from what was checked,
 * with local paths only, so Kustomize cannot read in it anything that this walk did not.
 */
export class StagingArea {
  /** The path that messages show for each staged file. */
  readonly names = new Map<string, string>();
  /** Covers all that was read. */
  readonly hash = createHash("sha256");

  readonly budget = new Budget();
  private readonly entered = new Set<string>();
  private readonly clones = new Map<string, string>();
  private readonly fetched = new Clones();
  /** What turned out to be a file when it was tried as one, by its address. */
  private readonly downloads = new Map<string, Buffer>();
  private remotes = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly allowed: readonly string[],
    /** Stages one item of `helmCharts`, which has been taken out of its Kustomization. */
    private readonly addChart: (stage: StagingArea, item: ChartItem) => Promise<void>,
    /** The path that messages show for a file that was unpacked. */
    private readonly shownAs?: (real: string) => string | undefined,
  ) {}

  /** Copies a Kustomization, and returns the copy's folder. Kustomize itself reports a cycle. */
  async add(base: Base, site?: Site): Promise<string> {
    const copy = join(this.workspace.folder, "tree", base.real);
    if (this.entered.has(base.real)) return copy;
    this.entered.add(base.real);
    this.names.set(copy, base.shown);
    // A sparse checkout may have the folder only as the way to another.
    await eachReference(kustomizationNames, (name) => requireResolvable(base.top, join(base.real, name)));
    const names = (await readdir(base.real)).filter((name) => kustomizationNames.includes(name));
    if (names.length === 0)
      throw new Unrenderable(refusals.noKustomization(base.shown), site?.file ?? base.shown, site?.line);
    for (const name of names) {
      const file = join(base.shown, name);
      const [document] = await readData(decodeText(await this.read(name, { base, file })), file, this.workspace);
      const value = document?.value ?? {};
      if (!isMap(value)) throw new Unrenderable(refusals.notAMap, file);
      const lineOf = (path: Reference["path"]): number | undefined => document?.lineOf(path);
      await eachReference([...referencesIn(value, kustomizationFields)], (reference) =>
        this.rewrite(value, reference, { base, file, line: lineOf(reference.path) }),
      );
      const { charts, home } = takeCharts(value, file, lineOf);
      await eachReference(charts.entries(), ([index, chart]) =>
        this.addChart(this, {
          kustomization: value,
          chart,
          home,
          site: { base, file, line: lineOf(["helmCharts", index]) },
        }),
      );
      // The output then says which file each object came from.
      if (!site && Object.keys(value).length > 0) {
        const key = Object.keys(value).find((known) => folded(known) === "buildmetadata") ?? "buildMetadata";
        value[key] = [...new Set([value[key] ?? [], "originAnnotations"].flat())];
      }
      await this.put(base, name, stringifyExact(value), file);
    }
    return copy;
  }

  private async rewrite(root: unknown, { role, path, value }: Reference, site: Site): Promise<void> {
    if (role === "chart") throw new Unrenderable(refusals.chart, site.file, site.line);
    if (typeof value !== "string") throw new Unrenderable(refusals.notText(path), site.file, site.line);
    // Kustomize would try a patch that it cannot read as a path or an address.
    if (role === "inline" && isInline(value))
      return setAt(root, path, await this.put(site.base, unguessableName(), value, site.file));
    if (role === "resource") return setAt(root, path, await this.resource(value, site));
    if (role === "plugin") return setAt(root, path, await this.plugins(value, site));
    if (role !== "pair") return setAt(root, path, await this.file(value, site));
    const [, key, source = value] = /^([^=/]+)=(.*)$/s.exec(value) ?? [];
    setAt(root, path, `${key ?? basename(source)}=${await this.file(source, site, true)}`);
  }

  private async resource(reference: string, site: Site): Promise<string> {
    const base = await this.baseAt(reference, site);
    if (!base) return this.file(reference, site);
    await this.add(base, site);
    return `./${relative(site.base.real, base.real)}`;
  }

  /** A folder's configurations are what it builds to, since its own patches can change the paths in them. */
  private async plugins(reference: string, site: Site): Promise<string> {
    const base = isInline(reference) ? undefined : await this.baseAt(reference, site);
    const text = base
      ? await build(this.workspace, await this.add(base, site), this.names, site.file)
      : isInline(reference)
        ? reference
        : decodeText(await this.read(reference, site));
    const configurations = (await readData(text, site.file, this.workspace)).flatMap(({ value }) => value ?? []);
    for (const configuration of configurations) {
      const kind = textAt(configuration, ["kind"]) ?? "";
      if (textAt(configuration, ["apiVersion"]) !== "builtin" || !/^\w+(Generator|Transformer)$/.test(kind)) {
        throw new Unrenderable(refusals.plugin(kind), site.file, site.line);
      }
      if (kind.startsWith("Helm")) throw new Unrenderable(refusals.chart, site.file, site.line);
      for (const inner of [...referencesIn(configuration, pluginFields)])
        await this.rewrite(configuration, inner, site);
    }
    const content = configurations.map(stringifyExact).join("\n---\n");
    return this.put(site.base, unguessableName(), content, site.file);
  }

  /** The Kustomization that a reference names, unless it names a file. */
  private async baseAt(reference: string, site: Site): Promise<Base | undefined> {
    const { base, file, line } = site;
    if (!isRemote(reference)) {
      const real = await this.follow(base.top, base.real, reference, site);
      return real && statSync(real).isDirectory()
        ? { real, shown: join(base.shown, reference), top: base.top }
        : undefined;
    }
    const remote = remoteBase(reference);
    if (!remote) return undefined;
    const key = `${remote.repository} ${remote.ref}`;
    let top = this.clones.get(key);
    const triesFile = mayBeFile(reference) && !(top && existsSync(join(top, remote.folder)));
    if (triesFile || !top) this.countRemote(site);
    const asFile = triesFile ? await fetchManifests(reference, this.budget, this.fetching(site)) : undefined;
    if (Buffer.isBuffer(asFile)) return void this.downloads.set(reference, asFile);
    if (!top) {
      top = join(this.workspace.folder, "remote", String(this.remotes));
      await this.fetched.add(remote, top, this.fetching(site)).catch((error: unknown) => {
        if (asFile && error instanceof Unrenderable)
          error.problem.evidence.push(`It was tried as a file first. ${asFile}`);
        throw error;
      });
      this.clones.set(key, top);
    }
    const real = await this.follow(top, top, remote.folder, site);
    if (!real || !statSync(real).isDirectory()) throw new Unrenderable(refusals.missing(reference), file, line);
    return { real, top, shown: join(remote.repository.replace(/^\w+:\/\//, ""), remote.folder) };
  }

  /** A generator's file is data, and is copied byte for byte. */
  async file(reference: string, site: Site, verbatim: boolean = false): Promise<string> {
    const { base } = site;
    const bytes = await this.read(reference, site);
    const shown = isRemote(reference) ? reference : join(base.shown, reference);
    if (isPointer(bytes)) throw new Unrenderable(lfsPointer, shown);
    const content = verbatim ? bytes : requireUsable(decodeText(bytes), shown);
    // Under a Kustomization's name, the copy would take the place of the one that was checked.
    const isReserved = kustomizationNames.map(folded).includes(folded(basename(resolve(base.real, reference))));
    return this.put(base, isRemote(reference) || isReserved ? unguessableName() : reference, content, shown);
  }

  async read(reference: string, site: Site): Promise<Buffer> {
    const content = await this.bytesAt(reference, site);
    this.hash.update(`${content.length}\0`).update(content);
    return content;
  }

  private async bytesAt(reference: string, site: Site): Promise<Buffer> {
    const { base, file, line } = site;
    const downloaded = this.downloads.get(reference);
    if (downloaded) return downloaded;
    if (isRemote(reference)) {
      this.countRemote(site);
      return fetchFile(reference, this.budget, this.fetching(site));
    }
    const real = await this.follow(base.top, base.real, reference, site);
    if (!real || !statSync(real).isFile()) throw new Unrenderable(refusals.missing(reference), file, line);
    return this.budget.read(real, file);
  }

  /** A path may lead into a remote base's submodule, which is fetched then. */
  private follow(top: string | undefined, from: string, reference: string, site: Site): Promise<string | undefined> {
    return resolveReference(top, from, reference, site.file, site.line).catch(async (error: unknown) => {
      await this.fetched.addSubmodule(error, top, this.fetching(site));
      this.countRemote(site);
      return this.follow(top, from, reference, site);
    });
  }

  private fetching({ file, line }: Site): Fetching {
    return { allowed: this.allowed, signal: this.workspace.signal, file, line };
  }

  countRemote({ file, line }: Site): void {
    if (++this.remotes > MAX_REMOTES) throw new Unrenderable(refusals.remotes(MAX_REMOTES), file, line);
  }

  /** Gives the path that a Kustomization in `base` names the copy by. */
  async put(base: Base, path: string, content: string | Buffer, shown: string): Promise<string> {
    const location = resolve(base.real, path);
    this.names.set(await this.workspace.write(join("tree", location), content), this.shownAs?.(location) ?? shown);
    return `./${relative(base.real, location)}`;
  }
}
