import { labelOf, type JsonMap, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { containersOf } from "@/lib/kube/pod-spec";
import type { EnvList, EnvOverride } from "@/lib/model/env";
import { HIDDEN } from "@/lib/model/plan";
import type { Context } from "@/lib/operations/context";
import { requireRevision, requireStanding } from "@/lib/operations/records";
import { envOverridesOf } from "@/lib/stack/prepare/env";
import type { Redactor } from "@/lib/stack/redactor";
import { isPatch } from "@/lib/stack/stack";
import type { Revision } from "@/lib/store/revision";

export function shownOverrides({ env }: Revision, redactor: Redactor): EnvOverride[] | undefined {
  return env?.map((one) => ({ ...one, value: one.secret ? HIDDEN : redactor.text(one.value) }));
}

function sourceOf(variable: JsonMap): string | undefined {
  const [type, source] = Object.entries(mapAt(variable, ["valueFrom"]) ?? {})[0] ?? [];
  const kind = { secretKeyRef: "Secret", configMapKeyRef: "ConfigMap" }[type ?? ""];
  if (kind) return `${kind}/${textAt(source, ["name"])} ${textAt(source, ["key"])}`;
  return textAt(source, ["fieldPath"]) ?? textAt(source, ["resource"]) ?? type;
}

function variablesOf(object: KubeObject, overrides: EnvOverride[]): EnvList["workloads"][number]["variables"] {
  return containersOf(object).flatMap((each) => {
    const container = each.name;
    const set = envOverridesOf(object, each, overrides).map(({ name, value }) => ({
      container,
      name,
      value,
      overridden: true,
    }));
    const own = itemsAt(each.spec, ["env"]).map((variable) => {
      const [name, from] = [String(variable.name), sourceOf(variable)];
      return from ? { container, name, from } : { container, name, value: textAt(variable, ["value"]) ?? "" };
    });
    return [...set, ...own.filter(({ name }) => !set.some((one) => one.name === name))];
  });
}

/** The variables that the current revision names. What a container takes in whole, with `envFrom`, is not among them. */
export async function listEnv(context: Context, name: string): Promise<EnvList> {
  const record = await requireStanding(context, name);
  const [revision, redactor] = await Promise.all([
    requireRevision(context, record),
    context.store.revisions.redactor(record),
  ]);
  const overrides = shownOverrides(revision, redactor) ?? [];
  const workloads = revision.manifests
    .filter(({ object }) => containersOf(object).length > 0 && !isPatch(object))
    .map(({ object }) => ({
      workload: labelOf(object),
      containers: containersOf(object).map((container) => container.name),
      variables: variablesOf(redactor.object(object), overrides),
    }));
  return { environment: name, workloads, overrides };
}
