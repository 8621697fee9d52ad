/** The labels and annotations that Offshoot writes on objects, or reads from manifests. */
export const marks = {
  /** Label on objects and pod templates: the environment's name. */
  environment: "offshoot.dev/environment",
  /** Label on objects: the id of the record that owns them. */
  id: "offshoot.dev/id",
  /** Label on objects: the control namespace that holds that record. */
  control: "offshoot.dev/control",
  /** Label on Offshoot's own objects in the control namespace: what they hold. */
  holds: "offshoot.dev/holds",
  /** Label on those objects: the environment that they describe. */
  recordOf: "offshoot.dev/record-of",

  /** Label on a copy, followed by a record's id: the name of an environment that needs it. */
  copyFor: "copy.offshoot.dev/id-",
  /** Annotation on a copy: its source. */
  copyOf: "offshoot.dev/copy-of",

  /** Annotations on pod templates. A change of either restarts the pods. */
  configStamp: "offshoot.dev/config",
  commitStamp: "offshoot.dev/commit",

  /** Annotations that people write. */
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
