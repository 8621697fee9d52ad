import { formatPath } from "@/lib/kube/path";
import type { Manifest } from "@/lib/manifests/manifest";
import { citedFields } from "@/lib/rollout/field-location";
import type { StoredManifest } from "@/lib/store/revision";

export function toStored(manifest: Manifest): StoredManifest {
  const lines = citedFields(manifest.object).flatMap((path) => {
    const line = manifest.lineOf(path);
    return line === undefined ? [] : [[formatPath(path), line] as const];
  });
  const { object, file, generated, only, pinned } = manifest;
  return {
    object,
    file,
    line: manifest.lineOf([]),
    lines: Object.fromEntries(lines),
    generated: generated?.map(({ path }) => path),
    generation: generated?.map(({ path, ...generation }) => generation),
    only,
    pinned,
  };
}

export function fromStored(stored: StoredManifest): Manifest {
  const { object, file, line, lines, generated, generation, only, pinned } = stored;
  return {
    object,
    file,
    generated: generated?.map((path, index) => ({ ...generation?.[index], path })),
    only,
    pinned,
    lineOf: (path) => lines[formatPath(path)] ?? line,
  };
}
