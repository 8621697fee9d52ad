import { isDeepStrictEqual } from "node:util";
import { groupKind, isMap, labelOf, type KubeObject } from "@/lib/kube/object";
import { formatPath, setAt, textAt, valueAt, type Path, type Segment } from "@/lib/kube/path";
import type { Problem } from "@/lib/model/problem";
import { problemAt, type Manifest } from "./manifest";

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

export function isEncoded(object: KubeObject, path: Path): boolean {
  return groupKind(object) === "Secret" && path[0] === "data";
}

/** The text at a path, as the application reads it. */
export function plainAt(object: KubeObject, path: Path): string | undefined {
  const text = textAt(object, path);
  return text !== undefined && isEncoded(object, path) ? Buffer.from(text, "base64").toString("latin1") : text;
}

/** What is alike in any two of their kind: certificates and keys, plain or encoded, hashes, and times. */
const wholeValue = /^(-----BEGIN [^]*-----\s*|LS0tLS1CRUdJTi[\w+/=]*|\$2[aby]\$\S+|[\d:.TZ -]+( ?[+-][\d:]+.*)?)$/;
const LEAST_FIXED = 6;

function isPartial(one: string, other: string): boolean {
  if (wholeValue.test(one)) return false;
  let [start, end] = [0, 0];
  while (start < one.length && one[start] === other[start]) start++;
  while (end < one.length - start && one.at(-end - 1) === other.at(-end - 1)) end++;
  const fixed = one.slice(0, start) + one.slice(one.length - end).replace(/[=\s]+$/, "");
  return fixed.length >= LEAST_FIXED || /\w[=:]/.test(fixed) || /\S\r?\n\s*\S/.test(one);
}

function partialWarning(manifest: Manifest, other: KubeObject, path: Path): Problem[] {
  const [one, two] = [plainAt(manifest.object, path), plainAt(other, path)];
  const isName = /name$/i.test(String(path.at(-1))) && path[0] !== "data";
  if (
    isName ||
    (one !== undefined && two !== undefined ? !isPartial(one, two) : typeof valueAt(other, path) !== "object")
  )
    return [];
  return [
    problemAt(manifest, path, {
      code: "partly-generated",
      message: `Only a part of ${formatPath(path)} in ${labelOf(manifest.object)} is generated. The whole keeps its first value, so changes to the rest of it are never deployed.`,
      fix: "Give the generated part a key of its own, or set it through the chart's values.",
    }),
  ];
}

/** Each object's place among those of its file and kind, which does not depend on a name that may be generated. */
export function byPlace<T extends Pick<Manifest, "file" | "object">>(manifests: readonly T[]): Map<string, T> {
  const seen = new Map<string, number>();
  return new Map(
    manifests.map((manifest) => {
      const group = `${manifest.file} ${groupKind(manifest.object)}`;
      seen.set(group, (seen.get(group) ?? 0) + 1);
      return [`${group} ${seen.get(group)}`, manifest];
    }),
  );
}

/** Notes on each manifest what differs in a second render of it, and gives the warnings. */
export function markGenerated(manifests: readonly Manifest[], again: readonly Manifest[]): Problem[] {
  const others = byPlace(again);
  return [...byPlace(manifests)].flatMap(([place, manifest]) => {
    const other = others.get(place)?.object;
    const paths = other ? differing(manifest.object, other, []) : [];
    if (!other || paths.length === 0) return [];
    manifest.generated = paths;
    return paths.flatMap((path) => partialWarning(manifest, other, path));
  });
}

const GENERATED = "(generated)";

/** The object as it is on every render. */
export function withPlaceholders(object: KubeObject, generated: readonly Path[] = []): KubeObject {
  if (generated.length === 0) return object;
  const masked = structuredClone(object);
  for (const path of generated) setAt(masked, path, GENERATED);
  return masked;
}
