import { isMap, type JsonMap, type ObjectType } from "@/lib/kube/object";
import { itemsAt, mapAt } from "@/lib/kube/path";
import { problemAt, type Manifest } from "@/lib/manifests/manifest";
import type { Findings } from "@/lib/model/problem";

const CURRENT = "networking.k8s.io/v1";

export function isOldIngress({ apiVersion, kind }: ObjectType): boolean {
  return kind === "Ingress" && ["extensions/v1beta1", "networking.k8s.io/v1beta1"].includes(apiVersion);
}

function convertBackend(backend: unknown): void {
  if (!isMap(backend) || "service" in backend || !("serviceName" in backend || "servicePort" in backend)) return;
  const { serviceName: name, servicePort: port } = backend;
  const service: JsonMap = name === undefined ? {} : { name };
  // A port's name must hold a letter, so digits in quotes can only mean the number.
  if (typeof port === "string") service.port = /^\d+$/.test(port) ? { number: Number(port) } : { name: port };
  else if (port !== undefined) service.port = { number: port };
  delete backend.serviceName;
  delete backend.servicePort;
  backend.service = service;
}

/** Fields that it does not know stay, so that the cluster reports them. */
export function convertIngress(manifest: Manifest, findings: Findings): void {
  const { object } = manifest;
  if (!isOldIngress(object)) return;
  findings.warnings.push(
    problemAt(manifest, ["apiVersion"], {
      code: "converted-ingress",
      message: `Kubernetes 1.22 removed ${object.apiVersion} Ingresses, so this one is deployed as ${CURRENT}.`,
      fix: `Rewrite it as ${CURRENT}: each path needs a pathType, and a backend is service.name and service.port.`,
    }),
  );
  object.apiVersion = CURRENT;
  const spec = mapAt(object, ["spec"]);
  if (spec && "backend" in spec && !("defaultBackend" in spec)) {
    spec.defaultBackend = spec.backend;
    delete spec.backend;
  }
  convertBackend(spec?.defaultBackend);
  for (const path of itemsAt(spec, ["rules"]).flatMap((rule) => itemsAt(rule, ["http", "paths"]))) {
    path.pathType ??= "ImplementationSpecific";
    convertBackend(path.backend);
  }
}
