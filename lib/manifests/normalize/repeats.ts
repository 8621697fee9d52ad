import { isDeepStrictEqual } from "node:util";
import { podTemplatePath } from "@/lib/kube/kinds";
import { isMap, type JsonMap } from "@/lib/kube/object";
import { itemsAt, valueAt, type Path } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";

/** A list in which plain `kubectl apply` takes two items with one key, and a server-side apply does not. */
interface KeyedList {
  what: string;
  outcome: string;
  keyOf(item: JsonMap): unknown;
  /** Makes `later` stand for both, with the items from after `earlier` up to it. False if it cannot. */
  merge(earlier: JsonMap, later: JsonMap, between: JsonMap[]): boolean;
}

const variables: KeyedList = {
  what: "variable",
  outcome: "The last one wins, as in a pod.",
  keyOf: ({ name }) => name,
  // Up to the later entry, `$(NAME)` means the earlier one's value.
  merge(earlier, _later, between) {
    const reference = `$(${earlier.name})`;
    const readers = between.filter(({ value }) => typeof value === "string" && value.includes(reference));
    const value = earlier.value ?? "";
    if (readers.length > 0 && (earlier.valueFrom || typeof value !== "string")) return false;
    const grown = (reader: JsonMap): number => String(reader.value).split(reference).length * String(value).length;
    if (readers.some((reader) => grown(reader) > 100_000)) return false;
    for (const reader of readers) {
      reader.value = String(reader.value).replace(/\$\$|\$\([^()]*\)/g, (found) =>
        found === reference ? String(value) : found,
      );
    }
    return true;
  },
};

const ports: KeyedList = {
  what: "port",
  outcome: "It is deployed once.",
  keyOf: ({ containerPort, protocol = "TCP" }) =>
    containerPort === undefined ? undefined : `${containerPort}/${protocol}`,
  merge(earlier, later) {
    if (Object.keys(earlier).some((key) => key in later && !isDeepStrictEqual(earlier[key], later[key]))) return false;
    Object.assign(later, earlier);
    return true;
  },
};

const pullSecrets: KeyedList = {
  what: "pull Secret",
  outcome: "It is deployed once.",
  keyOf: ({ name }) => name,
  merge: () => true,
};

const hostAliases: KeyedList = {
  what: "host alias",
  outcome: "Its host names are joined.",
  keyOf: ({ ip }) => ip,
  merge(earlier, later) {
    later.hostnames = [...new Set([earlier.hostnames ?? [], later.hostnames ?? []].flat())];
    return true;
  },
};

/** Merging looks at the items in between, so a list of nothing but repeats is left for the cluster to refuse. */
const MAX_REPEATS = 200;

function mergeList(manifest: Manifest, path: Path, rule: KeyedList, findings: Findings): void {
  const list = valueAt(manifest.object, path);
  if (!Array.isArray(list) || list.length < 2) return;
  const last = new Map<unknown, number>();
  const dropped = new Set<number>();
  for (const [index, item] of list.entries()) {
    const key = isMap(item) ? rule.keyOf(item) : undefined;
    if (typeof key !== "string" || dropped.size >= MAX_REPEATS) continue;
    const earlier = last.get(key);
    last.set(key, index);
    if (earlier === undefined) continue;
    dropped.add(earlier);
    const twice = `The ${rule.what} ${key} is listed twice, first on line ${manifest.lineOf([...path, earlier])}.`;
    const merged = rule.merge(list[earlier], item, list.slice(earlier + 1, index + 1).filter(isMap));
    const message = `${twice} ${merged ? rule.outcome : "A server-side apply takes only one, and both are in use."}`;
    const fix = merged ? "Remove one of them." : `Keep one, and change what refers to the other.`;
    findings[merged ? "warnings" : "blockers"].push(
      problemAt(manifest, [...path, index], { code: "repeated-item", message, fix }),
    );
  }
  for (const index of [...dropped].sort((a, b) => b - a)) list.splice(index, 1);
}

export function mergeRepeats(manifest: Manifest, findings: Findings): void {
  const template = podTemplatePath(manifest.object);
  if (!template) return;
  const spec = [...template, "spec"];
  mergeList(manifest, [...spec, "imagePullSecrets"], pullSecrets, findings);
  mergeList(manifest, [...spec, "hostAliases"], hostAliases, findings);
  for (const list of ["initContainers", "containers"]) {
    for (const index of itemsAt(manifest.object, [...spec, list]).keys()) {
      mergeList(manifest, [...spec, list, index, "env"], variables, findings);
      mergeList(manifest, [...spec, list, index, "ports"], ports, findings);
    }
  }
}
