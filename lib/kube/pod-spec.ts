import { podTemplatePath } from "./kinds";
import type { JsonMap, KubeObject } from "./object";
import { itemsAt, mapAt, textAt, type Path } from "./path";

export interface Container {
  name: string;
  image: string;
  /** The reference's path, from the object's root. */
  path: Path;
  spec: JsonMap;
}

/** The init containers and containers of an object's pod template. */
export function containersOf(object: KubeObject): Container[] {
  const template = podTemplatePath(object);
  if (!template) return [];
  return ["initContainers", "containers"].flatMap((list) =>
    itemsAt(object, [...template, "spec", list]).map((spec) => {
      const name = textAt(spec, ["name"]) ?? "";
      return { name, image: textAt(spec, ["image"]) ?? "", path: [...template, "spec", list, { name }], spec };
    }),
  );
}

/** An object's images, with those of its long-running containers first. */
export function imagesIn(object: KubeObject): string[] {
  const isInit = ({ path }: Container): number => Number(path.at(-2) === "initContainers");
  const containers = containersOf(object).toSorted((a, b) => isInit(a) - isInit(b));
  return [...new Set(containers.map(({ image }) => image))];
}

/** Something in its namespace that a pod needs. */
export interface PodReference {
  kind: "Secret" | "ConfigMap" | "PersistentVolumeClaim" | "ServiceAccount";
  name: string;
  /** The keys that it asks for by name. */
  keys: string[];
  optional: boolean;
  through: "variable" | "envFrom" | "volume" | "imagePullSecret" | "serviceAccount";
  /** The variable's or the volume's name. */
  via?: string;
  container?: string;
  /** The field that holds the name, from the object's root. */
  path: Path;
}

type Reader = Pick<PodReference, "kind" | "through" | "via" | "container">;

function read(object: KubeObject, at: Path, nameField: string, reader: Reader): PodReference[] {
  const source = mapAt(object, at);
  const name = textAt(source, [nameField]);
  if (!source || !name) return [];
  const keys = [source, ...itemsAt(source, ["items"])].flatMap((item) => textAt(item, ["key"]) ?? []);
  return [{ ...reader, name, keys, optional: source.optional === true, path: [...at, nameField] }];
}

function containerReferences(object: KubeObject, { name: container, path, spec }: Container): PodReference[] {
  const variables = itemsAt(spec, ["env"]).flatMap((variable) => {
    if (!variable.valueFrom) return [];
    const via = textAt(variable, ["name"]) ?? "";
    const at = [...path, "env", { name: via }, "valueFrom"];
    const reader = { through: "variable", via, container } as const;
    return [
      ...read(object, [...at, "secretKeyRef"], "name", { ...reader, kind: "Secret" }),
      ...read(object, [...at, "configMapKeyRef"], "name", { ...reader, kind: "ConfigMap" }),
    ];
  });
  const wholes = itemsAt(spec, ["envFrom"]).flatMap((_, index) => {
    const at = [...path, "envFrom", index];
    const reader = { through: "envFrom", container } as const;
    return [
      ...read(object, [...at, "secretRef"], "name", { ...reader, kind: "Secret" }),
      ...read(object, [...at, "configMapRef"], "name", { ...reader, kind: "ConfigMap" }),
    ];
  });
  return [...variables, ...wholes];
}

function volumeReferences(object: KubeObject, spec: Path, volume: JsonMap): PodReference[] {
  const via = textAt(volume, ["name"]) ?? "";
  const at = [...spec, "volumes", { name: via }];
  const from = (path: Path, field: string, kind: PodReference["kind"]): PodReference[] =>
    read(object, [...at, ...path], field, { kind, through: "volume", via });
  return [
    ...from(["secret"], "secretName", "Secret"),
    ...from(["configMap"], "name", "ConfigMap"),
    ...from(["persistentVolumeClaim"], "claimName", "PersistentVolumeClaim"),
    ...from(["csi", "nodePublishSecretRef"], "name", "Secret"),
    ...from(["azureFile"], "secretName", "Secret"),
    ...Object.keys(volume).flatMap((driver) => from([driver, "secretRef"], "name", "Secret")),
    ...itemsAt(volume, ["projected", "sources"]).flatMap((_, index) => [
      ...from(["projected", "sources", index, "secret"], "name", "Secret"),
      ...from(["projected", "sources", index, "configMap"], "name", "ConfigMap"),
    ]),
  ];
}

/** Every Secret, ConfigMap, claim and ServiceAccount that an object's pods name, however they read it. */
export function referencesOf(object: KubeObject): PodReference[] {
  const template = podTemplatePath(object);
  if (!template) return [];
  const spec = [...template, "spec"];
  const account = textAt(object, [...spec, "serviceAccountName"]) ? "serviceAccountName" : "serviceAccount";
  return [
    ...containersOf(object).flatMap((container) => containerReferences(object, container)),
    ...itemsAt(object, [...spec, "volumes"]).flatMap((volume) => volumeReferences(object, spec, volume)),
    ...itemsAt(object, [...spec, "imagePullSecrets"]).flatMap((_, index) =>
      read(object, [...spec, "imagePullSecrets", index], "name", { kind: "Secret", through: "imagePullSecret" }),
    ),
    ...read(object, spec, account, { kind: "ServiceAccount", through: "serviceAccount" }),
  ];
}
