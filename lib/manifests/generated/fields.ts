import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { cloneJson } from "@/lib/kube/json";
import { podTemplatePath, traitsOf } from "@/lib/kube/kinds";
import { groupKind, isMap, type KubeObject } from "@/lib/kube/object";
import { formatPath, setAt, startsWith, textAt, valueAt, type Path, type Segment } from "@/lib/kube/path";
import type { GeneratedField, Manifest } from "@/lib/manifests/manifest";

export const GENERATED = "(generated)";
export const NAME_PATH: Path = ["metadata", "name"];

/** An unkeyed hash. It can be guessed against, so store it only beside the value itself. */
export function hashOfValue(value: unknown): string {
  return createHash("sha256")
    .update(JSON.stringify([value]))
    .digest("hex")
    .slice(0, 24);
}

/** By name where that is possible, since the live list may have more items. */
function segmentOf(one: unknown[], other: unknown[], index: number): Segment {
  const name = textAt(one[index], ["name"]);
  const unique = one.filter((item) => textAt(item, ["name"]) === name).length === 1;
  return name !== undefined && unique && name === textAt(other[index], ["name"]) ? { name } : index;
}

function differing(one: unknown, other: unknown, path: Path): Path[] {
  if (isDeepStrictEqual(one, other)) return [];
  if (Array.isArray(one) && Array.isArray(other) && one.length === other.length) {
    return one.flatMap((item, index) => differing(item, other[index], [...path, segmentOf(one, other, index)]));
  }
  if (
    isMap(one) &&
    isMap(other) &&
    ((path.length < 2 && path[0] !== "data") || isDeepStrictEqual(Object.keys(one).sort(), Object.keys(other).sort()))
  ) {
    return Object.keys(one).flatMap((key) => differing(one[key], other[key], [...path, key]));
  }
  return [path];
}

export function isSecretData(object: KubeObject, path: Path): boolean {
  return groupKind(object) === "Secret" && path[0] === "data";
}

/** The text at a path, as the application reads it. Binary data is no text. */
export function plainAt(object: KubeObject | undefined, path: Path): string | undefined {
  const text = textAt(object, path);
  if (!object || text === undefined || !isSecretData(object, path)) return text;
  const bytes = Buffer.from(text, "base64");
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

export function setPlain(object: KubeObject, path: Path, text: string): void {
  setAt(object, path, isSecretData(object, path) ? Buffer.from(text).toString("base64") : text);
}

export function fieldAt({ generated }: Pick<Manifest, "generated">, path: Path): GeneratedField | undefined {
  return generated?.find((field) => formatPath(field.path) === formatPath(path));
}

/** A chart that makes up a pod's annotation asks for a restart. */
export function isPodAnnotation(object: KubeObject, path: Path): boolean {
  const template = podTemplatePath(object) ?? [];
  return template.length > 0 && startsWith(path, [...template, "metadata", "annotations"]);
}

/** Unless the annotation only stands for other objects' contents. */
export function isChecksumAnnotation(object: KubeObject, path: Path): boolean {
  return isPodAnnotation(object, path) && /checksum|hash|digest|sha(\d|\b)/i.test(String(path.at(-1)));
}

/** A chart that makes up a Job's name asks for it to run again. */
export function isJobName(object: KubeObject, path: Path): boolean {
  return traitsOf(object).runsOnce === true && isDeepStrictEqual(path, NAME_PATH);
}

/** Each object's place among those of its template and kind, which does not depend on a name that may be generated. */
export function byPlace<T extends Pick<Manifest, "file" | "object">>(manifests: readonly T[]): Map<string, T> {
  const seen = new Map<string, number>();
  return new Map(
    manifests.map((manifest) => {
      const group = `${manifest.file.replace(/^.*\/templates\//, "")} ${groupKind(manifest.object)}`;
      seen.set(group, (seen.get(group) ?? 0) + 1);
      return [`${group} ${seen.get(group)}`, manifest];
    }),
  );
}

/** Notes on each manifest what differs in a render with stand-ins for all that is random. */
export function markGenerated(manifests: readonly Manifest[], standIns: readonly Manifest[]): void {
  const others = byPlace(standIns);
  for (const [place, manifest] of byPlace(manifests)) {
    const other = others.get(place)?.object;
    const paths = other ? differing(manifest.object, other, []) : [];
    if (paths.length === 0) continue;
    manifest.generated = paths.map((path) => ({
      path,
      inputs: hashOfValue(valueAt(other, path)),
      rendered: hashOfValue(valueAt(manifest.object, path)),
    }));
  }
}

const placeholders = {
  /** The form that a preview shows. */
  preview: ({ masked = GENERATED }: GeneratedField): string => masked,
  /** The same in a plan and in its deploy, which draw different random values. */
  digest: ({ inputs = "" }: GeneratedField): string => `${GENERATED}${inputs}`,
  /** For restart stamps: it changes whenever the value does. */
  stamp: ({ changedIn }: GeneratedField): string => `${GENERATED}${changedIn ?? ""}`,
};

/** The object with nothing in it that depends on chance. */
export function withPlaceholders(
  object: KubeObject,
  generated: readonly GeneratedField[] | undefined,
  purpose: keyof typeof placeholders,
): KubeObject {
  if (!generated?.length) return object;
  const masked = cloneJson(object);
  for (const field of generated) setAt(masked, field.path, placeholders[purpose](field));
  return masked;
}
