import { eventually, kubectl } from "./kubectl";
import { object } from "./objects";

/** Installs a kind that takes any fields and has a status subresource. Gives its name for kubectl. */
export async function installKind(group: string, kind: string, plural = `${kind.toLowerCase()}s`) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
  const name = `${plural}.${group}`;
  const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, { spec });
  await kubectl(["apply", "-f", "-"], JSON.stringify(definition));
  await eventually(() => kubectl(["get", name]));
  return name;
}
