import { annotationKeys } from "./labels";
import type { KubeObject } from "./object";

/** A label or an annotation that asks for an object not to be deleted. */
export interface KeepMark {
  on: "annotation" | "label";
  key: string;
  value: string;
  /** It guards against a prune alone, so the object still goes with its environment. */
  pruneOnly?: boolean;
  /** After a prune it is still its release's: a chart may look it up, or render it again. */
  staysOwned?: boolean;
}

const ARGO_CD = "argocd.argoproj.io/sync-options";
const FLUX = "kustomize.toolkit.fluxcd.io";

const KEEP_MARKS: KeepMark[] = [
  { on: "annotation", key: annotationKeys.keep, value: "true" },
  { on: "annotation", key: "helm.sh/resource-policy", value: "keep", staysOwned: true },
  { on: "annotation", key: `${FLUX}/prune`, value: "disabled" },
  { on: "label", key: `${FLUX}/prune`, value: "disabled" },
  // Flux deletes nothing that it has been told not to reconcile.
  { on: "annotation", key: `${FLUX}/reconcile`, value: "disabled" },
  { on: "label", key: `${FLUX}/reconcile`, value: "disabled" },
  { on: "annotation", key: ARGO_CD, value: "Delete=false" },
  { on: "annotation", key: ARGO_CD, value: "Delete=confirm" },
  { on: "annotation", key: ARGO_CD, value: "Prune=false", pruneOnly: true },
  { on: "annotation", key: ARGO_CD, value: "Prune=confirm", pruneOnly: true },
];

export const KEEP_KEYS: ReadonlySet<string> = new Set(KEEP_MARKS.map(({ key }) => key));

/** Argo CD's options are a list with commas. Helm ignores case and spaces around the value. */
function hasMark({ metadata }: KubeObject, { on, key, value }: KeepMark): boolean {
  const written = (on === "label" ? metadata.labels : metadata.annotations)?.[key] ?? "";
  return written.split(",").some((item) => item.trim().toLowerCase() === value.toLowerCase());
}

/** The mark that keeps an object from being deleted, whatever the occasion. */
export function keepMarkOf(object: KubeObject): KeepMark | undefined {
  return KEEP_MARKS.find((mark) => !mark.pruneOnly && hasMark(object, mark));
}

/** The mark that keeps an object for as long as its environment lives. */
export function pruneMarkOf(object: KubeObject): KeepMark | undefined {
  return KEEP_MARKS.find((mark) => hasMark(object, mark));
}

/** Such as "the annotation helm.sh/resource-policy: keep". */
export function describeMark({ on, key, value }: KeepMark): string {
  return key === annotationKeys.keep ? `the ${on} ${key}` : `the ${on} ${key}: ${value}`;
}

/** The mark as a reason, to follow "because". */
export function keepReason(mark: KeepMark | undefined): string | undefined {
  return mark && `it has ${describeMark(mark)}`;
}
