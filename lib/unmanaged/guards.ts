import type { Context } from "@/lib/operations/context";
import { keepMarkOf, keepReason } from "@/lib/kube/keep";
import { labelKeys } from "@/lib/kube/labels";
import { groupKind, labelOf, refOf, type KubeObject } from "@/lib/kube/object";
import { entriesOf, patcherOf } from "@/lib/stack/fields/managers";
import { isNamespaceFixture, isSystemNamespace } from "@/lib/stack/stack";
import { wasWrittenByOffshoot } from "@/lib/stack/leftover";

/** Those that are made for a Service, and get its labels. */
export const ENDPOINT_KINDS = ["Endpoints", "EndpointSlice.discovery.k8s.io"];

/** Says whether an object is one that the teardown at hand is for, although it carries Offshoot's labels. */
export type IsLeftover = (object: KubeObject) => boolean;

/** Kubernetes or a controller made it from another object, whose labels it copies and with which it goes. */
export function isDerived(object: KubeObject): boolean {
  const copies = ENDPOINT_KINDS.includes(groupKind(object));
  return copies || Boolean(object.metadata.ownerReferences?.length) || isNamespaceFixture(refOf(object));
}

/** Gives the reason why an object is never deleted without a record, if there is one. */
type Guard = (object: KubeObject, isLeftover: IsLeftover) => string | undefined;

const managed: Guard = (object, isLeftover) => {
  const {
    [labelKeys.environment]: name,
    [labelKeys.id]: id,
    [labelKeys.control]: control,
  } = object.metadata.labels ?? {};
  if ((name ?? id ?? control) === undefined || isLeftover(object)) return undefined;
  return `it belongs to the managed environment ${name ?? id ?? control}`;
};

const patched: Guard = (object) => {
  const environment = entriesOf(object).map(patcherOf).find(Boolean);
  return environment && `the managed environment ${environment} has patched it`;
};

const state: Guard = ({ metadata }) =>
  metadata.labels?.[labelKeys.holds] === undefined ? undefined : "Offshoot keeps its state in it";

const marked: Guard = (live) => keepReason(keepMarkOf(live));

const system: Guard = ({ kind, metadata: { namespace = "", name } }) => {
  const isApiServer = kind === "Service" && namespace === "default" && name === "kubernetes";
  return isApiServer || isReserved(namespace) ? "it is part of the cluster itself" : undefined;
};

export function reasonToSpare(object: KubeObject, isLeftover: IsLeftover = () => false): string | undefined {
  return [managed, patched, state, marked, system].map((guard) => guard(object, isLeftover)).find(Boolean);
}

function isReserved(namespace: string): boolean {
  return (
    isSystemNamespace(namespace) || /^(openshift(-|$)|(gke|gmp|cattle|calico|istio)-(.*-)?system$)/.test(namespace)
  );
}

/** The namespaces that are never deleted whole, whatever is in them. */
export interface Protected {
  control: string;
  /** Those that projects deploy into or copy from, and those in which `discover` finds groups. */
  shared: ReadonlySet<string>;
}

export function protectedNamespaces({ store, projects }: Pick<Context, "store" | "projects">): Protected {
  const ofProjects = projects
    .all()
    .flatMap(({ namespace, allow, copy }) => [namespace, ...allow.namespaces, ...copy.map(({ from }) => from)]);
  const ofRules = projects.discover.map((rule) => ("groupBy" in rule ? rule.namespace : undefined));
  return { control: store.namespace, shared: new Set([...ofProjects, ...ofRules].flatMap((name) => name ?? [])) };
}

export function reasonToSpareByName(namespace: string, { control, shared }: Protected): string | undefined {
  if (namespace === "default" || isReserved(namespace)) return "it is a system namespace";
  if (namespace === control) return "it is Offshoot's control namespace";
  return shared.has(namespace) ? "the configuration names it as a shared namespace" : undefined;
}

/** Deleting a namespace takes all that is in it, so one object that must stay keeps the whole of it. */
export function reasonToSpareNamespace(
  namespace: KubeObject,
  contents: readonly KubeObject[],
  names: Protected,
  isLeftover: IsLeftover = () => false,
): string | undefined {
  const [owner] = namespace.metadata.ownerReferences ?? [];
  const own =
    reasonToSpareByName(namespace.metadata.name, names) ??
    reasonToSpare(namespace, isLeftover) ??
    (owner && `it belongs to ${owner.kind}/${owner.name}`);
  if (own) return own;
  for (const object of contents) {
    // What a controller made carries a leftover's labels without having been applied. What we applied is still ours.
    const reason =
      !isDerived(object) || wasWrittenByOffshoot(object)
        ? reasonToSpare(object, isLeftover)
        : object.kind === "PersistentVolumeClaim" && keepReason(keepMarkOf(object));
    if (reason) return `${labelOf(object)} is in it, and ${reason}`;
  }
  return undefined;
}
