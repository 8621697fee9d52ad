import { isCustom, podTemplatePath } from "@/lib/kube/kinds";
import { groupKind, isMap, type JsonMap, type KubeObject, type Metadata } from "@/lib/kube/object";
import { statusFields } from "@/lib/kube/operators";
import { itemsAt, setAt } from "@/lib/kube/path";
import { phaseFields, readyFields } from "./readiness/conventions";
import { messageFields, nestedConditions } from "./readiness/reported";
import { changedAt, writeTimes } from "./shapes";

/** `true` keeps a value whole. A map keeps those fields of a value, or of each item of a list. A function gives what to keep. */
type Shape = true | ((value: unknown) => unknown) | { [field: string]: Shape };

const each = (names: string, shape: Shape): Record<string, Shape> =>
  Object.fromEntries(names.split(" ").map((name) => [name, shape]));
const whole = (names: string): Record<string, Shape> => each(names, true);

function pick(value: unknown, shape: Shape): unknown {
  if (shape === true) return value;
  if (typeof shape === "function") return shape(value);
  if (Array.isArray(value)) return value.map((item) => pick(item, shape));
  return isMap(value) ? pickFields(value, shape) : undefined;
}

function pickFields(value: JsonMap, shape: Record<string, Shape>): JsonMap {
  const kept: JsonMap = {};
  for (const field in shape) {
    const picked = pick(value[field], shape[field] ?? true);
    if (picked !== undefined && picked !== null) kept[field] = picked;
  }
  return kept;
}

const conditions = whole("type status reason message lastTransitionTime observedGeneration");
const target = whole("port path");
const probe = {
  httpGet: target,
  tcpSocket: target,
  grpc: target,
  ...whole("initialDelaySeconds periodSeconds failureThreshold"),
};
const source = { ...whole("name secretName key optional"), items: whole("key") };
const container = {
  ...whole("name image restartPolicy resources"),
  ports: whole("containerPort name"),
  env: { name: true, valueFrom: { secretKeyRef: source, configMapKeyRef: source } },
  envFrom: { secretRef: source, configMapRef: source },
  readinessProbe: probe,
  livenessProbe: probe,
  startupProbe: probe,
  lifecycle: { postStart: {} },
} satisfies Shape;
const state = {
  ...whole("waiting running"),
  terminated: whole("exitCode reason message startedAt finishedAt"),
};
const containerStatus = { ...whole("name ready restartCount"), state, lastState: state };

const pod = {
  spec: {
    ...whole("nodeName nodeSelector restartPolicy serviceAccountName imagePullSecrets resources overhead"),
    containers: container,
    initContainers: container,
    volumes: {
      ...whole("name persistentVolumeClaim"),
      secret: source,
      configMap: source,
      projected: { sources: { secret: source, configMap: source } },
    },
  },
  status: {
    ...whole("phase reason message nominatedNodeName observedGeneration"),
    conditions,
    containerStatuses: containerStatus,
    initContainerStatuses: containerStatus,
  },
};

const controller = {
  spec: {
    ...whole("replicas paused progressDeadlineSeconds updateStrategy ordinals"),
    ...whole("suspend completions backoffLimit activeDeadlineSeconds"),
    volumeClaimTemplates: { metadata: whole("name"), spec: whole("resources") },
  },
  status: {
    ...whole("observedGeneration replicas updatedReplicas availableReplicas updateRevision"),
    ...whole("desiredNumberScheduled updatedNumberScheduled numberAvailable succeeded failed completionTime"),
    conditions,
  },
};

/** An operator may keep anything under a name such as `state`, so only a short text, number or boolean is kept. */
function scalar(value: unknown): unknown {
  if (typeof value === "string") return value.slice(0, 1000);
  return typeof value === "object" ? undefined : value;
}

const scalarOr =
  (shape: Shape): Shape =>
  (value) =>
    isMap(value) ? pick(value, shape) : scalar(value);
const documentedPhases = statusFields.flatMap(([, { phase }]) => phase?.field ?? []).join(" ");

const custom = {
  spec: { replicas: scalar, parentRefs: whole("name") },
  status: scalarOr({
    ...each(`observedGeneration ${documentedPhases} ${readyFields}`, scalar),
    ...each(phaseFields, scalarOr({ status: scalar })),
    ...each(messageFields, scalarOr({ message: scalar })),
    ...each(nestedConditions, { conditions, parentRef: whole("name") }),
    conditions,
  }),
};

const shapes: Record<string, Record<string, Shape>> = {
  Pod: pod,
  Event: {
    ...whole("type reason message count series firstTimestamp lastTimestamp eventTime"),
    involvedObject: whole("apiVersion kind namespace name uid fieldPath"),
  },
  Service: { spec: whole("type"), status: whole("loadBalancer") },
  PersistentVolumeClaim: { spec: whole("storageClassName volumeName resources"), status: whole("phase") },
  ResourceQuota: { status: whole("hard used") },
  "StorageClass.storage.k8s.io": whole("provisioner volumeBindingMode"),
};

const metadata: Record<string, Shape> = {
  ...whole("namespace uid resourceVersion generation creationTimestamp deletionTimestamp labels"),
  ownerReferences: whole("apiVersion kind name uid controller"),
  annotations: {
    "deployment.kubernetes.io/revision": true,
    "deprecated.daemonset.template.generation": true,
    "kubectl.kubernetes.io/default-container": true,
    "volume.kubernetes.io/selected-node": true,
  },
};

function trimMetadata(object: KubeObject): Metadata {
  const kept: Metadata = { name: object.metadata.name, ...pickFields({ ...object.metadata }, metadata) };
  if (object.kind === "Event" || !object.metadata.managedFields) return kept;
  const iso = (time: number): string => new Date(time).toISOString();
  if (!isCustom(object)) return { ...kept, managedFields: [{ time: iso(changedAt(object)) }] };
  const { spec, status } = writeTimes(object);
  return { ...kept, managedFields: [{ time: iso(spec) }, { time: iso(status), subresource: "status" }] };
}

/** Keeps only what the rules read. No value of a variable, a command or a Secret is among it. */
export function trim(object: KubeObject): KubeObject {
  const shape = shapes[groupKind(object)] ?? (isCustom(object) ? custom : controller);
  const { apiVersion, kind } = object;
  const trimmed = { apiVersion, kind, metadata: trimMetadata(object), ...pickFields(object, shape) };
  const template = podTemplatePath(object);
  if (!template) return trimmed;
  for (const list of ["initContainers", "containers"]) {
    const path = [...template, "spec", list];
    if (template.length > 0) {
      const containers = itemsAt(object, path);
      if (containers.length > 0) setAt(trimmed, path, pick(containers, whole("name image")));
      continue;
    }
    for (const kept of itemsAt(trimmed, path)) {
      if (kept.env) kept.env = itemsAt(kept, ["env"]).filter(({ valueFrom }) => valueFrom);
    }
  }
  return trimmed;
}
