import { cloneJson } from "@/lib/kube/json";
import { annotationKeys } from "@/lib/kube/labels";
import { labelOf, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, removeAt, setAt, valueAt } from "@/lib/kube/path";
import { containersOf, type Container } from "@/lib/kube/pod-spec";
import type { Manifest } from "@/lib/manifests/manifest";
import type { EnvOverride } from "@/lib/model/env";

/** The overrides that count for one container. One that names the container outranks one that names none. */
export function envOverridesOf(
  object: KubeObject,
  { name, path }: Container,
  all: readonly EnvOverride[],
): EnvOverride[] {
  const own = all.filter(({ workload }) => workload === labelOf(object));
  const general = path.at(-2) === "containers" ? own.filter(({ container }) => !container) : [];
  const ranked = [...general, ...own.filter(({ container }) => container === name)];
  return [...new Map(ranked.map((override) => [override.name, override])).values()];
}

/** Each workload has a Secret of its own, so that a new value restarts no other. */
function secretName({ kind, metadata }: KubeObject, environment: string): string {
  return `${environment}-${kind.toLowerCase()}-${metadata.name.slice(0, 140).replace(/[.-]+$/, "")}-env`;
}

/** A container's name has no underscore. */
function secretKey({ container = "", name }: EnvOverride): string {
  return `${container}_${name}`;
}

function variableOf(override: EnvOverride, secret: string): JsonMap {
  const { name, value } = override;
  if (override.secret) return { name, valueFrom: { secretKeyRef: { name: secret, key: secretKey(override) } } };
  // The kubelet fills in $(NAME), and reads $$ as one dollar sign.
  return { name, value: value.replace(/\$(?=[$(])/g, () => "$$") };
}

/** A workload with the overrides in place of its own variables. New ones come first, so that its own can refer to them. */
export function withEnvOverrides(
  written: KubeObject,
  environment: string,
  all: readonly EnvOverride[] = [],
): KubeObject {
  if (!all.some(({ workload }) => workload === labelOf(written))) return written;
  const object = cloneJson(written);
  for (const container of containersOf(object)) {
    const set = envOverridesOf(object, container, all).map((one) => variableOf(one, secretName(object, environment)));
    const own = itemsAt(container.spec, ["env"]);
    const added = set.filter(({ name }) => !own.some((variable) => variable.name === name));
    const replaced = own.map((variable) => set.find(({ name }) => name === variable.name) ?? variable);
    if (set.length > 0) container.spec.env = [...added, ...replaced];
  }
  return object;
}

/** A live object with its manifest's variables back, so that no override is taken for a value that a chart generated. */
export function withoutEnvOverrides(
  live: KubeObject,
  { manifests, env: all }: { manifests: readonly { object: KubeObject }[]; env?: EnvOverride[] },
): KubeObject {
  if (!all) return live;
  const written = manifests.find((one) => labelOf(one.object) === labelOf(live))?.object;
  const object = cloneJson(live);
  for (const container of containersOf(object)) {
    for (const { name } of envOverridesOf(object, container, all)) {
      const path = [...container.path, "env", { name }];
      const own = valueAt(written, path);
      if (own) setAt(object, path, own);
      else removeAt(object, path);
    }
  }
  return object;
}

export function isEnvSecret({ object }: Pick<Manifest, "object">): boolean {
  return object.kind === "Secret" && object.metadata.annotations?.[annotationKeys.envOf] !== undefined;
}

/** The Secret that holds a workload's secret overrides, if it has any. */
export function envSecretOf({ object }: Manifest, environment: string, all: readonly EnvOverride[]): Manifest[] {
  const secret = all.filter((one) => one.secret && !one.unused && one.workload === labelOf(object));
  if (secret.length === 0) return [];
  const { namespace } = object.metadata;
  const annotations = { [annotationKeys.envOf]: labelOf(object) };
  const metadata = { name: secretName(object, environment), ...(namespace && { namespace }), annotations };
  const data = Object.fromEntries(secret.map((one) => [secretKey(one), Buffer.from(one.value).toString("base64")]));
  return [{ object: { apiVersion: "v1", kind: "Secret", metadata, data }, file: "", lineOf: () => undefined }];
}
