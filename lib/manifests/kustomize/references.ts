import { isMap } from "@/lib/kube/object";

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
