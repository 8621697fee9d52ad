import { formatPath } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { citedFields } from "@/lib/rollout/field-location";
import type { StoredManifest } from "@/lib/store/revision";

export function toStored(manifest: Manifest): StoredManifest {
  const cited = citedFields(manifest.object);
  const lines = cited.flatMap((path) => {
    const line = manifest.lineOf(path);
    return line === undefined ? [] : [[formatPath(path), line] as const];
  });
  const filled = cited
    .map((path) => [formatPath(path), manifest.parametersOf?.(path) ?? []] as const)
    .filter(([, names]) => names.length > 0);
  const { object, file, generated, only, pinned } = manifest;
  return {
    object,
    file,
    line: manifest.lineOf([]),
    lines: Object.fromEntries(lines),
    parameters: filled.length > 0 ? Object.fromEntries(filled) : undefined,
    generated: generated?.map(({ path }) => path),
    generation: generated?.map(({ path, ...generation }) => generation),
    only,
    pinned,
  };
}

export function fromStored(stored: StoredManifest): Manifest {
  const { object, file, line, lines, parameters, generated, generation, only, pinned } = stored;
  return {
    object,
    file,
    generated: generated?.map((path, index) => ({ ...generation?.[index], path })),
    only,
    pinned,
    lineOf: (path) => lines[formatPath(path)] ?? line,
    parametersOf: (path) => parameters?.[formatPath(path)] ?? [],
  };
}
