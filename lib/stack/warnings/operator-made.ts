import { isCustom, podTemplatePath } from "@/lib/kube/kinds";
import { groupOf, type KubeObject, refOf } from "@/lib/kube/object";
import { makesOnlySecrets, promisedBy } from "@/lib/stack/promised";
import { isNamespaceFixture } from "@/lib/stack/stack";
import { isClaimNameOf, claimsSpec } from "@/lib/stack/plan/claims";
import type { WarningContext } from "./context";

/** Groups whose objects only configure something that runs elsewhere. */
const onlyConfigures =
  /(^|\.)(k8s\.io|istio\.io|traefik\.io|containo\.us|keda\.sh|cert-manager\.io|external-secrets\.io|cilium\.io|konghq\.com)$/;

/** A custom object whose operator may make pods, Services and Secrets, which operators name after it. */
function isOperated(object: KubeObject): boolean {
  if (!isCustom(object) || podTemplatePath(object) || makesOnlySecrets(object)) return false;
  return !onlyConfigures.test(groupOf(object.apiVersion)) && !/(Monitor|Rule|Policy|Config)$/.test(object.kind);
}

const makersOf = new WeakMap<WarningContext, KubeObject[]>();

/** The few objects beside this one for which anything is made. */
function neighbours(context: WarningContext, beside: KubeObject): KubeObject[] {
  const makers =
    makersOf.get(context) ??
    context.manifests
      .map(({ object }) => object)
      .filter((object) => object.kind === "StatefulSet" || isOperated(object) || promisedBy(object).length > 0);
  makersOf.set(context, makers);
  return makers.filter((object) => context.namespaceOf(object) === context.namespaceOf(beside));
}

/** Whether a name, or a label's value, looks like one that an operator derives from an object in the manifests. */
export function isOperatorsName(context: WarningContext, name: string, beside: KubeObject): boolean {
  return neighbours(context, beside).some(
    (object) => `-${name}-`.replaceAll(".", "-").includes(`-${object.metadata.name}-`) && isOperated(object),
  );
}

/** Whether Kubernetes, or a controller on behalf of the manifests, will make this object. */
export function willBeMade(context: WarningContext, kind: string, name: string, beside: KubeObject): boolean {
  if (isNamespaceFixture({ apiVersion: "v1", kind, name })) return true;
  const makes = (object: KubeObject): boolean =>
    kind === "PersistentVolumeClaim"
      ? isClaimNameOf({ ...refOf(object), claims: claimsSpec(object) }, { ...object.metadata, name })
      : promisedBy(object).some((one) => one.kind === kind && one.name === name);
  return neighbours(context, beside).some(makes) || isOperatorsName(context, name, beside);
}
