import type { KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { referencesOf, type PodReference } from "@/lib/kube/pod-spec";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import { didYouMean } from "@/lib/manifests/suggest";
import type { Problem } from "@/lib/model/problem";
import { count, enumerate } from "@/lib/model/text";
import { fillerOf } from "@/lib/stack/promised";
import { willBeMade, type WarningRule, type WarningContext } from "./context";

type Kind = PodReference["kind"] | "Service";

const codes: Record<Kind, string> = {
  Secret: "missing-secret",
  ConfigMap: "missing-configmap",
  PersistentVolumeClaim: "missing-claim",
  ServiceAccount: "missing-service-account",
  Service: "missing-service",
};

export interface RequiredObject extends Pick<PodReference, "name" | "path"> {
  kind: Kind;
  /** A sentence that says what happens if the object is missing. */
  consequence: string;
}

/** The object that is needed, or the warning that nothing provides it, or nothing if that cannot be told. */
export async function resolve(
  context: WarningContext,
  manifest: Manifest,
  { kind, name, path, consequence }: RequiredObject,
): Promise<{ found?: KubeObject; warning?: Problem }> {
  const { object } = manifest;
  if (!context.writes(kind, name, object) && willBeMade(context, kind, name, object)) return {};
  const found = await context.find(kind, name, object);
  if (found === "unknown") return {};
  if (typeof found === "object") return { found };
  const namespace = context.namespaceOf(object);
  const cause =
    found === "pruned"
      ? `The ${kind} ${name} has left the manifests, so this deploy deletes it.`
      : `Nothing provides the ${kind} ${name}: it is neither in the manifests nor in the namespace ${namespace}.`;
  const message = `${cause} ${consequence} ${didYouMean(name, context.namesOf(kind))}`.trimEnd();
  const copied = kind === "Secret" || kind === "ConfigMap" ? " or to the project's `copy` list" : "";
  const fix =
    found === "pruned"
      ? "Put it back, or remove this reference to it."
      : `Add it to the manifests${copied}, create it in ${namespace}, or correct the name.`;
  return { warning: problemAt(manifest, path, { code: codes[kind], message, fix }) };
}

function keysOf(source: KubeObject): string[] {
  return ["data", "binaryData", "stringData"].flatMap((field) => Object.keys(mapAt(source, [field]) ?? {}));
}

function missingKeys(
  manifest: Manifest,
  { kind, name, keys, path, through }: PodReference,
  source: KubeObject,
): Problem[] {
  if (keys.length === 0 || source.type === "kubernetes.io/service-account-token" || fillerOf(source)) return [];
  const present = keysOf(source);
  return keys
    .filter((key) => !present.includes(key))
    .map((key) =>
      problemAt(manifest, [...path.slice(0, -1), through === "variable" ? "key" : "items"], {
        code: `${codes[kind]}-key`,
        message:
          `The ${kind} ${name} has no key ${key}, so the pods cannot start. ${didYouMean(key, present)}`.trimEnd(),
        evidence: [
          present.length > 0 ? `It has ${count(present.length, "key")}: ${enumerate(present, 12)}.` : "It has no keys.",
        ],
        fix: `Add the key to the ${kind}, correct its name here, or mark the reference \`optional: true\`.`,
      }),
    );
}

/** A StatefulSet's claim template takes the place of a volume of the same name. */
function needed(object: KubeObject): PodReference[] {
  const replaced = itemsAt(object, ["spec", "volumeClaimTemplates"]).map((claim) =>
    textAt(claim, ["metadata", "name"]),
  );
  return referencesOf(object).filter(
    ({ optional, through, via }) => !optional && !(through === "volume" && replaced.includes(via)),
  );
}

async function check(context: WarningContext, manifest: Manifest, reference: PodReference): Promise<Problem[]> {
  const consequence =
    reference.through === "imagePullSecret"
      ? "Private images cannot be pulled without it."
      : "The pods cannot start without it.";
  const { found, warning } = await resolve(context, manifest, { ...reference, consequence });
  return warning ? [warning] : found ? missingKeys(manifest, reference, found) : [];
}

/** A Secret, key, ConfigMap, ServiceAccount or claim that pods need and nothing provides. */
export const unprovided: WarningRule = async (context) => {
  const checks = context.manifests.flatMap((manifest) =>
    needed(manifest.object).map((reference) => check(context, manifest, reference)),
  );
  return (await Promise.all(checks)).flat();
};
