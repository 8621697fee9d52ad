import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { KubeObject } from "@/lib/kube/object";
import { outputOf } from "@/lib/programs/run";
import { toYaml, withChange } from "./manifests";

export type Files = [path: string, text: string][];

/** A bare repository that allows blobless fetches, as forges do. Gives its address. */
export async function initRepository(repository: string): Promise<string> {
  await outputOf("git", ["init", "--quiet", "--bare", "--initial-branch=main", repository]);
  await outputOf("git", ["-C", repository, "config", "uploadpack.allowFilter", "true"]);
  return pathToFileURL(repository).href;
}

export async function commit(repository: string, files: Files, isFirst: boolean = false): Promise<void> {
  const head = "commit refs/heads/main\ncommitter bench <bench@example.com> now\ndata 6\nChange\n";
  const changes = files.map(([path, text]) => `M 644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`);
  const input = head + (isFirst ? "" : "from refs/heads/main^0\n") + changes.join("");
  await outputOf("git", ["-C", repository, "fast-import", "--quiet", "--date-format=now"], { input });
}

/** A file for each name: a Deployment with its Service and its account. */
function byName(objects: KubeObject[]): Files {
  const names = new Set(objects.map(({ metadata }) => metadata.name));
  return [...names].map((name) => [`${name}.yaml`, toYaml(objects.filter(({ metadata }) => metadata.name === name))]);
}

const layouts = {
  chart: (files: Files): Files => [
    ["Chart.yaml", "apiVersion: v2\nname: bench\nversion: 1.0.0\n"],
    ...files.map(([path, text]): Files[number] => [`templates/${path}`, text.replaceAll("{{", '{{ "{{" }}')]),
  ],
  kustomize: (files: Files): Files => [
    ["kustomization.yaml", JSON.stringify({ resources: files.map(([path]) => path) })],
    ...files,
  ],
};
export type Layout = keyof typeof layouts;

/** The objects as a chart or a Kustomization: in `deploy/` of a repository for Offshoot, and in a folder for the others. */
export class AppRepository {
  readonly folder: string;
  /** The text of the last change. */
  change = "";
  private commits = 0;

  constructor(
    readonly path: string,
    readonly layout: Layout,
    private deployed: KubeObject[],
  ) {
    this.folder = `${path}-files`;
  }

  /** Commits the objects, after the first time with one change. The next commit undoes one that is only to be previewed. */
  async push(purpose: "deploy" | "preview"): Promise<void> {
    const isFirst = this.commits === 0;
    this.change = `change-${this.commits++}-`;
    const objects = isFirst ? this.deployed : withChange(this.deployed, this.commits, this.change);
    if (purpose === "deploy") this.deployed = objects;
    const files = layouts[this.layout](byName(objects));
    for (const [path, text] of files) {
      await mkdir(dirname(join(this.folder, path)), { recursive: true });
      await writeFile(join(this.folder, path), text);
    }
    const committed = files.map(([path, text]): Files[number] => [`deploy/${path}`, text]);
    await commit(this.path, committed, isFirst);
  }
}
