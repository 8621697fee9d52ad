import { labelOf } from "@/lib/kube/object";
import type { Path } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Problem } from "@/lib/model/problem";
import { enumerate } from "@/lib/model/text";
import type { GateRules } from "@/lib/stack/gate/rules";
import type { Stack } from "@/lib/stack/stack";

/** The lists of a project's `allow`, each with the code of the blocker that it lifts. */
const codes = {
  kinds: "kind-not-allowed",
  namespaces: "namespace-not-allowed",
  podSecurity: "pod-not-allowed",
  hosts: "host-not-allowed",
  external: "external-not-allowed",
  clusterRoles: "binding-not-allowed",
  subjects: "binding-not-allowed",
  rights: "right-not-allowed",
  objects: "object-not-allowed",
  ungated: "ungated-not-allowed",
  secretTypes: "secret-type-not-allowed",
  metadata: "metadata-not-allowed",
} as const;

export type AllowKey = keyof typeof codes;

/** What a set of objects may reach when it is deployed with a server's rights. */
export interface Confinement {
  stack: Pick<Stack, "name" | "namespace" | "ownsNamespace">;
  /** Whose `allow` this is. */
  project: string | null;
  /** The project's `allow` entries, with their variables filled in. */
  allow: Partial<Record<AllowKey, string[]>>;
  /** Patterns for the last labels of a host in the project's domain. */
  domain: string[];
  /** The hosts that the project gives to this very environment. */
  ownHosts: string[];
  /** The entries of `allow.hosts` as they are written. Only one that spells a host out lets it be shared with its holder. */
  sharedHosts: string[];
  /** The Gateways, as `namespace/name`, on which an HTTPRoute is as ordinary as an Ingress. */
  gateways: string[];
  /** Set if every way in must ask the gate. */
  gate?: GateRules;
}

/** Something that a manifest does beyond its environment, and the entries that would permit it. */
export interface Reach {
  path: Path;
  /** Continues a sentence that starts with the object. */
  does: string;
  /** What to do instead, as the start of a sentence. */
  instead: string;
  key: AllowKey;
  entries: string[];
  /** An entry with a variable in place of the environment's name would not do. */
  literal?: boolean;
}

/** Gives only what `allow` does not permit. `all` are the manifests that it is deployed with. */
export type ConfinementRule = (manifest: Manifest, confinement: Confinement, all: readonly Manifest[]) => Reach[];

/** `*` stands for any text. No regular expression, since a branch chooses the text and could make one slow. */
export function matches(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  let at = first.length;
  for (const part of middle) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

export function permits({ allow }: Confinement, key: AllowKey, entry: string): boolean {
  return allow[key]?.some((pattern) => matches(pattern, entry)) ?? false;
}

export function unlessPermitted(
  confinement: Confinement,
  key: AllowKey,
  entry: string,
  reach: Omit<Reach, "key" | "entries">,
): Reach[] {
  return permits(confinement, key, entry) ? [] : [{ ...reach, key, entries: [entry] }];
}

const NAMED_PER_ENVIRONMENT: AllowKey[] = ["hosts", "external", "clusterRoles", "subjects", "objects", "ungated"];

/** Entries as they can be pasted into the file, where they hold for the project's other environments too. */
export function allowEntries({ stack }: Confinement, key: AllowKey, entries: string[], literal = false): string[] {
  const name = new RegExp(`(?<![a-z0-9])${stack.name}(?![a-z0-9])`);
  const general = (entry: string): string =>
    !literal && NAMED_PER_ENVIRONMENT.includes(key) ? entry.replace(name, () => "${ENVIRONMENT}") : entry;
  return entries.map(general);
}

/** The end of a fix. */
export function allowFix(confinement: Confinement, key: AllowKey, entries: string[], literal = false): string {
  const { project } = confinement;
  const general = allowEntries(confinement, key, entries, literal);
  const written = general.map((entry) => (/^\w[\w./-]*$/.test(entry) ? entry : JSON.stringify(entry)));
  return project === null
    ? "deploy it with the command line, straight on the cluster, since an environment without a project has no `allow`"
    : `add ${enumerate(written, Infinity)} to allow.${key} of the project ${project} in offshoot.yaml`;
}

export function blockerOf(confinement: Confinement, manifest: Manifest, reach: Reach): Problem {
  return problemAt(manifest, reach.path, {
    code: codes[reach.key],
    message: `${labelOf(manifest.object)} ${reach.does}.`,
    fix: `${reach.instead}, or ${allowFix(confinement, reach.key, reach.entries, reach.literal)}.`,
    allow: { [reach.key]: allowEntries(confinement, reach.key, reach.entries, reach.literal) },
  });
}
