import { podTemplatePath } from "@/lib/kube/kinds";
import { groupKind, labelOf, type KubeObject } from "@/lib/kube/object";
import { itemsAt, mapAt, textAt } from "@/lib/kube/path";
import { referencesOf } from "@/lib/kube/pod-spec";
import type { Promised } from "@/lib/rollout/tracked";

type Names = (string | undefined)[];

interface Maker {
  controller: string;
  /** The Secrets that the controller makes for an object. */
  secrets(object: KubeObject): Names;
}

const secretNamesIn = (object: KubeObject, list: string): Names =>
  itemsAt(object, ["spec", list]).map((item) => textAt(item, ["secretName"]));
const namedAt =
  (...path: string[]) =>
  (object: KubeObject): Names => [textAt(object, path) ?? object.metadata.name];

function asksForCertificate({ metadata: { annotations = {} } }: KubeObject): boolean {
  const namesIssuer = Object.keys(annotations).some((key) => /^cert-manager\.io\/(cluster-)?issuer$/.test(key));
  return namesIssuer || annotations["kubernetes.io/tls-acme"] === "true";
}

const listeners: Maker = {
  controller: "cert-manager",
  secrets: (object) =>
    itemsAt(asksForCertificate(object) ? object : {}, ["spec", "listeners"])
      .flatMap((listener) => itemsAt(listener, ["tls", "certificateRefs"]))
      .filter(({ namespace }) => !namespace || namespace === object.metadata.namespace)
      .map((ref) => textAt(ref, ["name"])),
};
const vault: Maker = { controller: "the Vault Secrets Operator", secrets: namedAt("spec", "destination", "name") };

const makers: Record<string, Maker> = {
  "Certificate.cert-manager.io": {
    controller: "cert-manager",
    secrets: (object) => [textAt(object, ["spec", "secretName"])],
  },
  "Ingress.networking.k8s.io": {
    controller: "cert-manager",
    secrets: (object) => (asksForCertificate(object) ? secretNamesIn(object, "tls") : []),
  },
  "Gateway.gateway.networking.k8s.io": listeners,
  "ListenerSet.gateway.networking.k8s.io": listeners,
  "ExternalSecret.external-secrets.io": { controller: "External Secrets", secrets: namedAt("spec", "target", "name") },
  "SealedSecret.bitnami.com": {
    controller: "Sealed Secrets",
    secrets: (object) => [object.metadata.name, textAt(object, ["spec", "template", "metadata", "name"])],
  },
  "VaultStaticSecret.secrets.hashicorp.com": vault,
  "VaultDynamicSecret.secrets.hashicorp.com": vault,
  "VaultPKISecret.secrets.hashicorp.com": vault,
  "SecretProviderClass.secrets-store.csi.x-k8s.io": {
    controller: "the Secrets Store CSI driver",
    secrets: (object) => secretNamesIn(object, "secretObjects"),
  },
  Service: {
    controller: "OpenShift's service CA",
    secrets: ({ metadata }) =>
      ["beta", "alpha"].map(
        (stage) => metadata.annotations?.[`service.${stage}.openshift.io/serving-cert-secret-name`],
      ),
  },
  "Deployment.apps": {
    controller: "the 1Password operator",
    secrets: (object) =>
      [[], podTemplatePath(object) ?? []].map((holder) =>
        textAt(object, [...holder, "metadata", "annotations", "operator.1password.io/item-name"]),
      ),
  },
};

/** Annotations and labels that have a controller put keys into the Secret or ConfigMap that carries them. */
const fillers: Record<string, string> = {
  "replicator.v1.mittwald.de/replicate-from": "kubernetes-replicator",
  "reflector.v1.k8s.emberstack.com/reflects": "Reflector",
  "secret-generator.v1.mittwald.de/autogenerate": "kubernetes-secret-generator",
  "secret-generator.v1.mittwald.de/type": "kubernetes-secret-generator",
  "service.beta.openshift.io/inject-cabundle": "OpenShift's service CA",
  "config.openshift.io/inject-trusted-cabundle": "OpenShift's network operator",
  "kubernetes.io/service-account.name": "Kubernetes",
};

/** The controller that puts keys into this Secret or ConfigMap once it exists. */
export function fillerOf(object: KubeObject): string | undefined {
  if (!["Secret", "ConfigMap"].includes(groupKind(object))) return undefined;
  const keys = ["annotations", "labels"].flatMap((field) => Object.keys(mapAt(object, ["metadata", field]) ?? {}));
  return Object.entries(fillers).find(([key]) => keys.includes(key))?.[1];
}

/** Whether all that a controller makes for objects of this kind is Secrets. */
export function makesOnlySecrets(object: KubeObject): boolean {
  return Object.hasOwn(makers, groupKind(object));
}

/** The Secrets and ConfigMaps that an object asks a controller to make, or to fill, in its namespace. */
export function promisedBy(object: KubeObject): Promised[] {
  const filler = fillerOf(object);
  if (filler) return [{ kind: object.kind, name: object.metadata.name, by: filler, for: labelOf(object) }];
  const maker = makesOnlySecrets(object) ? makers[groupKind(object)] : undefined;
  const names = maker?.secrets(object) ?? [];
  return names.flatMap((name) =>
    name && maker ? { kind: "Secret", name, by: maker.controller, for: labelOf(object) } : [],
  );
}

/** Gives, for a workload, those of its Secrets and ConfigMaps that one of `objects` asks a controller for. */
export function promisedInputs(objects: readonly KubeObject[]): (workload: KubeObject) => Promised[] | undefined {
  const key = ({ metadata }: KubeObject, { kind, name }: { kind: string; name: string }): string =>
    `${metadata.namespace}/${kind}/${name}`;
  const all = new Map(objects.flatMap((object) => promisedBy(object).map((one) => [key(object, one), one] as const)));
  return (workload) => {
    if (all.size === 0) return undefined;
    const found = new Set(referencesOf(workload).flatMap((reference) => all.get(key(workload, reference)) ?? []));
    return found.size > 0 ? [...found] : undefined;
  };
}
