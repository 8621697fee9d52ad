/** The keys of the labels that Offshoot writes. */
export const labelKeys = {
  /** On objects and pod templates: the environment's name. */
  environment: "offshoot.dev/environment",
  /** On objects: the id of the record that owns them. */
  id: "offshoot.dev/id",
  /** On objects: the control namespace that holds that record. */
  control: "offshoot.dev/control",
  /** On Offshoot's own objects in the control namespace: what they hold. */
  holds: "offshoot.dev/holds",
  /** On those objects: the environment that they describe. */
  recordOf: "offshoot.dev/record-of",
  /** On a copy, followed by a record's id: the name of an environment that needs it. */
  copyFor: "copy.offshoot.dev/id-",
  /** On a clone's helper pods: the id of the record of the environment that is copied. */
  cloneOf: "offshoot.dev/clone-of",
} as const;

/** The keys of the annotations that Offshoot writes, or reads from manifests. */
export const annotationKeys = {
  /** On a copy: its source. */
  copyOf: "offshoot.dev/copy-of",
  /** On the Secret that holds secret variables which are set over the manifests: their workload. */
  envOf: "env.offshoot.dev/workload",
  /** On a project's objects: what the deploy that last wrote each was of, to recover it by. */
  provenance: "offshoot.dev/provenance",
  /** On one object of an environment, until its install hooks or its clone's copy have succeeded. */
  unfinished: "offshoot.dev/unfinished",

  /** On pod templates. A change of either restarts the pods. */
  configStamp: "offshoot.dev/config",
  commitStamp: "offshoot.dev/commit",

  /** People write these. */
  mode: "offshoot.dev/mode",
  keep: "offshoot.dev/keep",
  restart: "offshoot.dev/restart",
  wait: "offshoot.dev/wait",
} as const;

export const FIELD_MANAGER = "offshoot";
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
export const HELM_RELEASE = "meta.helm.sh/release-name";
export const HELM_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";
export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
