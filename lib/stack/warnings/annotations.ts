import { podTemplatePath } from "@/lib/kube/kinds";
import { mapAt } from "@/lib/kube/path";
import { problemAt } from "@/lib/manifests/manifest";
import type { WarningRule } from "./context";

const ignored = "is no longer read";
const deprecated = "is deprecated";

/** The first match counts. `$1` in a successor is what the pattern caught. */
const retired: [pattern: RegExp, state: string, successor: string][] = [
  [/^certmanager\.k8s\.io\/acme-http01-edit-in-place$/, ignored, "acme.cert-manager.io/http01-edit-in-place"],
  [/^certmanager\.k8s\.io\/acme-http01-ingress-class$/, ignored, "acme.cert-manager.io/http01-ingress-class"],
  [/^certmanager\.k8s\.io\/acme-(challenge-type|dns01-provider)$/, ignored, "a solver in the cert-manager.io Issuer"],
  [/^certmanager\.k8s\.io\/(.+)$/, ignored, "cert-manager.io/$1"],
  [/^nginx\.ingress\.kubernetes\.io\/secure-backends$/, ignored, "nginx.ingress.kubernetes.io/backend-protocol: HTTPS"],
  [/^nginx\.ingress\.kubernetes\.io\/grpc-backend$/, ignored, "nginx.ingress.kubernetes.io/backend-protocol: GRPC"],
  [/^(container\.)?seccomp\.security\.alpha\.kubernetes\.io\/.+$/, ignored, "securityContext.seccompProfile"],
  [/^security\.alpha\.kubernetes\.io\/(unsafe-)?sysctls$/, ignored, "securityContext.sysctls"],
  [/^scheduler\.alpha\.kubernetes\.io\/critical-pod$/, ignored, "the pod's priorityClassName"],
  [/^scheduler\.alpha\.kubernetes\.io\/(affinity|tolerations)$/, ignored, "the pod's spec.$1"],
  [/^pod\.(alpha|beta)\.kubernetes\.io\/init-containers$/, ignored, "the pod's spec.initContainers"],
  [/^pod\.beta\.kubernetes\.io\/(hostname|subdomain)$/, ignored, "the pod's spec.$1"],
  [/^service\.alpha\.kubernetes\.io\/tolerate-unready-endpoints$/, ignored, "spec.publishNotReadyAddresses"],
  [/^service\.beta\.kubernetes\.io\/external-traffic$/, ignored, "spec.externalTrafficPolicy"],
  [/^volume\.alpha\.kubernetes\.io\/storage-class$/, ignored, "spec.storageClassName"],
  [/^volume\.beta\.kubernetes\.io\/storage-class$/, deprecated, "spec.storageClassName"],
  [/^container\.apparmor\.security\.beta\.kubernetes\.io\/.+$/, deprecated, "securityContext.appArmorProfile"],
  [/^service\.kubernetes\.io\/topology-aware-hints$/, deprecated, "service.kubernetes.io/topology-mode"],
  [/^kubernetes\.io\/ingress\.class$/, deprecated, "spec.ingressClassName"],
];

export const retiredAnnotations: WarningRule = (context) =>
  context.manifests.flatMap((manifest) => {
    const template = podTemplatePath(manifest.object);
    return (template?.length ? [[], template] : [[]]).flatMap((holder) => {
      const path = [...holder, "metadata", "annotations"];
      return Object.entries(mapAt(manifest.object, path) ?? {}).flatMap(([key, value]) => {
        const [pattern, state, successor = ""] = retired.find(([each]) => each.test(key)) ?? [];
        // Google's Ingress controller reads only the annotation.
        if (!pattern || (key === "kubernetes.io/ingress.class" && /^gce/.test(String(value)))) return [];
        const instead = key.replace(pattern, successor);
        return problemAt(manifest, [...path, key], {
          code: "retired-annotation",
          message: `The annotation ${key} ${state}. Its successor is ${instead}.`,
          fix: `Use ${instead} in its place.`,
        });
      });
    });
  });
