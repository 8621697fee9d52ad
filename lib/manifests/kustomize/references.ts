import { isMap } from "@/lib/kube/object";
import { formatPath, type Path } from "@/lib/kube/path";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";

/** What a field's text names. `inline` is a file or the patch itself, and `pair` is a file with an optional `key=`. */
export type ReferenceRole = "resource" | "file" | "inline" | "pair" | "plugin" | "chart";

/** Lists are looked through, so a shape names only keys. */
interface Shape {
  [key: string]: ReferenceRole | Shape;
}

const generator: Shape = { files: "pair", envs: "file", env: "file" };
const withPath: Shape = { path: "file" };

export const kustomizationFields: Shape = {
  resources: "resource",
  bases: "resource",
  components: "resource",
  crds: "file",
  configurations: "file",
  openapi: withPath,
  patches: withPath,
  patchesjson6902: withPath,
  patchesstrategicmerge: "inline",
  replacements: withPath,
  configmapgenerator: generator,
  secretgenerator: generator,
  generators: "plugin",
  transformers: "plugin",
  validators: "plugin",
  helmchartinflationgenerator: "chart",
};

/** The fields that name files, in all the built-in generators and transformers. */
export const pluginFields: Shape = {
  ...generator,
  ...withPath,
  paths: "inline",
  replacements: withPath,
  targetfilepath: "file",
};

/** Kustomize matches keys as Go does, for which `Resources` and `reſources` are `resources` too. */
export function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

export interface Reference {
  role: ReferenceRole;
  path: (string | number)[];
  value: unknown;
}

/** Every place in a value that names a file, a folder or an address. */
export function* referencesIn(
  value: unknown,
  shape: Shape | ReferenceRole,
  path: Reference["path"] = [],
): Generator<Reference> {
  if (value === null || value === "") return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* referencesIn(item, shape, [...path, index]);
  } else if (typeof shape === "string") {
    yield { role: shape, path, value };
  } else if (isMap(value)) {
    for (const [key, item] of Object.entries(value)) {
      const inner = Object.hasOwn(shape, folded(key)) ? shape[folded(key)] : undefined;
      if (inner) yield* referencesIn(item, inner, [...path, key]);
    }
  }
}

export function isInline(text: string): boolean {
  return /\n|^\s*\{/.test(text);
}

const code = "bad-kustomization";

/** Why a Kustomization is not given to Kustomize. */
export const refusals = {
  notAMap: { code, message: "This is not a Kustomization.", fix: "Write a map with keys such as `resources`." },
  chart: {
    code: "plugin-not-allowed",
    message: "This has Kustomize run Helm as a plugin, and Offshoot renders with no plugins.",
    fix: "List the chart under `helmCharts` in the Kustomization.",
  },
  plugin: (kind: string): UnlocatedProblem => ({
    code: "plugin-not-allowed",
    message: `${kind || "This"} is not one of Kustomize's built-in generators and transformers, and Offshoot renders with no plugins.`,
    fix: "Use one with `apiVersion: builtin`, or render in your pipeline and deploy the output with -f.",
  }),
  notText: (path: Path): UnlocatedProblem => ({
    code,
    message: `${formatPath(path)} must be a path.`,
    fix: "Write it as text, in quotes if it looks like a number.",
  }),
  missing: (reference: string): UnlocatedProblem => ({
    code: "missing-file",
    message: `There is no file ${reference}.`,
    fix: "Write the path from the Kustomization's own folder, and check that the file is committed.",
  }),
  noKustomization: (folder: string): UnlocatedProblem => ({
    code,
    message: `The folder ${folder} has no kustomization.yaml.`,
    fix: "Add one, or name the folder's files one by one.",
  }),
  noChart: (folder: string): UnlocatedProblem => ({
    code: "missing-dependency",
    message: `There is no chart in ${folder}, and its item of helmCharts has no repo.`,
    fix: "Commit the chart there, or name its repository.",
  }),
  remotes: (most: number): UnlocatedProblem => ({
    code: "too-many-files",
    message: `The Kustomization fetches more than the limit of ${most} addresses.`,
    fix: "Copy some of them into the repository.",
  }),
};
