/** A status that an operator documents as a failure. With `retries`, the operator tries again within seconds. */
interface Failure {
  retries?: boolean;
}

/** How an operator reports on a kind, as its documentation and its source have it. */
export interface StatusFields {
  operator: string;
  /** The first of these conditions must be there, and each that is there must be True. */
  conditions?: string[];
  /** Conditions that say that it has failed, the most telling first. */
  failures?: (Failure & { type: string; status: "True" | "False"; reason?: RegExp })[];
  /** A field of the status, and the one value with which the object is ready. */
  phase?: { field: string; ready: string; failed: RegExp } & Failure;
  /** Its first status may come only when its pods, or those of another object, are up. */
  reportsLate?: boolean;
}

const notReady = { type: "Ready", status: "False", retries: true } as const;
const unlessPending = /^(?!Pending$)/;

function kinds(group: string, names: string[], fields: StatusFields): [string, StatusFields][] {
  return names.map((name) => [`${name}.${group}`, fields]);
}

/** The commonest convention: one Ready condition, which is False while the operator retries. */
function readyCondition(operator: string): StatusFields {
  return { operator, conditions: ["Ready"], failures: [notReady] };
}

const strimzi: StatusFields = {
  operator: "Strimzi",
  conditions: ["Ready"],
  failures: [{ type: "NotReady", status: "True", reason: /^(?!Creating$)/, retries: true }, notReady],
};

const gatewayApi: StatusFields = {
  operator: "a Gateway API controller",
  conditions: ["Accepted", "ResolvedRefs", "Programmed"],
  failures: [
    { type: "Accepted", status: "False", reason: unlessPending, retries: true },
    // A listener's certificate may be minutes from being issued.
    { type: "ResolvedRefs", status: "False", reason: /^(?!InvalidCertificateRef$)/, retries: true },
  ],
};

/** By group and kind. Kinds that report no readiness, such as KafkaNodePool and ReferenceGrant, are left out. */
export const statusFields: [string, StatusFields][] = [
  ...kinds("cert-manager.io", ["Certificate"], {
    operator: "cert-manager",
    conditions: ["Ready"],
    // Ready is False all through a first issuance. The next try after a failed one comes in an hour.
    failures: [{ type: "Issuing", status: "False" }],
  }),
  ...kinds("cert-manager.io", ["Issuer", "ClusterIssuer"], readyCondition("cert-manager")),
  ...kinds(
    "external-secrets.io",
    ["ExternalSecret", "PushSecret", "SecretStore", "ClusterSecretStore"],
    readyCondition("External Secrets"),
  ),
  ...kinds("bitnami.com", ["SealedSecret"], {
    operator: "Sealed Secrets",
    conditions: ["Synced"],
    failures: [{ type: "Synced", status: "False" }],
  }),
  ...kinds("postgresql.cnpg.io", ["Cluster"], {
    operator: "CloudNativePG",
    phase: {
      field: "phase",
      ready: "Cluster in healthy state",
      failed: /^Unable to |^Cluster cannot |unrecoverable|invalid/i,
      retries: true,
    },
  }),
  ...kinds("postgresql.cnpg.io", ["Database", "Publication", "Subscription"], {
    operator: "CloudNativePG",
    phase: { field: "applied", ready: "true", failed: /^false$/, retries: true },
    reportsLate: true,
  }),
  ...kinds("postgresql.cnpg.io", ["Backup"], {
    operator: "CloudNativePG",
    phase: { field: "phase", ready: "completed", failed: /^failed$/ },
  }),
  ...kinds("acid.zalan.do", ["postgresql"], {
    operator: "Zalando's Postgres operator",
    phase: { field: "PostgresClusterStatus", ready: "Running", failed: /Failed$|^Invalid$/ },
  }),
  ...kinds("kafka.strimzi.io", ["Kafka"], strimzi),
  ...kinds(
    "kafka.strimzi.io",
    ["KafkaTopic", "KafkaUser", "KafkaConnect", "KafkaConnector", "KafkaBridge", "KafkaMirrorMaker2"],
    { ...strimzi, reportsLate: true },
  ),
  ...kinds("serving.knative.dev", ["Service", "Configuration", "Route", "DomainMapping"], {
    operator: "Knative Serving",
    conditions: ["Ready"],
    // Ready is Unknown while a revision starts.
    failures: [{ ...notReady, type: "ConfigurationsReady" }, notReady],
  }),
  ...kinds("eventing.knative.dev", ["Broker", "Trigger"], readyCondition("Knative Eventing")),
  ...kinds("argoproj.io", ["Rollout"], {
    operator: "Argo Rollouts",
    phase: { field: "phase", ready: "Healthy", failed: /^Degraded$/ },
  }),
  ...kinds(
    "gateway.networking.k8s.io",
    ["GatewayClass", "Gateway", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"],
    gatewayApi,
  ),
];
