import { describe, expect, it } from "vitest";
import { trim } from "@/lib/rollout/trim";
import { codes, HOUR, MINUTE, recorded, Rollout, SECOND } from "./recording";

const is = (type: string, status: string | boolean, reason?: string, message?: string) => ({
  type,
  status,
  reason,
  message,
});
const having = (...conditions: object[]) => ({ conditions });

/** Adds a custom object, with no more of it than the index keeps. */
function add(rollout: Rollout, type: string, status: unknown, rest: any = {}) {
  const [kind, ...group] = type.split(".");
  const metadata = { name: "db", ...rest.metadata };
  rollout.track(trim({ apiVersion: `${group.join(".")}/v1`, kind, status, ...rest, metadata }));
  return rollout;
}
const custom = (type: string, status?: unknown, rest?: object) => add(new Rollout(), type, status, rest);

const UNKNOWN = "Database.example.com";
const CERTIFICATE = "Certificate.cert-manager.io";
const EXTERNAL_SECRET = "ExternalSecret.external-secrets.io";
const SEALED_SECRET = "SealedSecret.bitnami.com";
const CNPG = "Cluster.postgresql.cnpg.io";
const ZALANDO = "postgresql.acid.zalan.do";
const KAFKA = "Kafka.kafka.strimzi.io";
const KNATIVE = "Service.serving.knative.dev";
const ARGO = "Rollout.argoproj.io";
const GATEWAY = "Gateway.gateway.networking.k8s.io";
const ROUTE = "HTTPRoute.gateway.networking.k8s.io";
const WHY = "no such version";
const issuing = is("Ready", "False", "DoesNotExist", "Issuing certificate as Secret does not exist");

describe("a custom object", () => {
  it.each<[string, unknown]>([
    [UNKNOWN, { phase: "Failed", message: WHY }],
    [UNKNOWN, { phase: "CREATE_FAILED", reason: WHY }],
    [UNKNOWN, { state: "error", errorMessage: WHY }],
    [UNKNOWN, { status: "ProvisioningError", lastError: WHY }],
    [UNKNOWN, { phase: "Degraded", ...having(is("Healthy", "False", "Down", WHY)) }],
    [UNKNOWN, { health: { status: "Degraded" }, message: WHY }],
    [UNKNOWN, { readyToUse: false, error: { message: WHY } }],
    [UNKNOWN, having(is("Error", "True", "Bad", WHY))],
    [UNKNOWN, having(is("failed", true, "Bad", WHY))],
    [UNKNOWN, having(is("Ready", "True"), is("Degraded", "True", "Bad", WHY))],
    [UNKNOWN, having(is("ReconcileError", "True", "Bad", WHY))],
    [CERTIFICATE, having(issuing, is("Issuing", "False", "Failed", WHY))],
    ["Issuer.cert-manager.io", having(is("Ready", "False", "ErrGetKeyPair", WHY))],
    [EXTERNAL_SECRET, having(is("Ready", "False", "SecretSyncedError", WHY))],
    [SEALED_SECRET, having(is("Synced", "False", undefined, WHY))],
    [CNPG, { phase: "Cluster has incomplete or invalid image catalog", phaseReason: WHY }],
    [CNPG, { phase: "Unable to create required cluster objects", phaseReason: WHY }],
    ["Database.postgresql.cnpg.io", { applied: false, message: WHY }],
    [KAFKA, having(is("NotReady", "True", "InvalidResourceException", WHY))],
    ["KafkaTopic.kafka.strimzi.io", having(is("Ready", "False", "KafkaError", WHY))],
    [KNATIVE, having(is("Ready", "False", "RevisionMissing"), is("ConfigurationsReady", "False", "Failed", WHY))],
    [ARGO, { phase: "Degraded", message: WHY, observedGeneration: "1", ...having(is("Available", "True")) }],
    [ROUTE, { parents: [having(is("Accepted", "True"), is("ResolvedRefs", "False", "BackendNotFound", WHY))] }],
    [GATEWAY, { ...having(is("Accepted", "True")), listeners: [having(is("Accepted", "False", "PortInUse", WHY))] }],
  ])("%s fails with %j, in its operator's words", (type, status) => {
    const rollout = custom(type, status);
    const problems = [{ code: "object-failed", message: expect.stringContaining(WHY) }];
    expect(rollout.assess()).toMatchObject({ state: expect.not.stringMatching("ready"), problems });
    expect(rollout.later(30 * SECOND).assess()).toMatchObject({ state: "failed", problems });
    rollout.later(HOUR).redeploy();
    expect(rollout.assess()).toMatchObject({ state: "deploying", problems });
    expect(rollout.later(30 * SECOND).assess()).toMatchObject({ state: "failed", problems });
  });

  it.each<[string, unknown]>([
    [UNKNOWN, { phase: "Provisioning" }],
    [UNKNOWN, { state: "NotReady" }],
    [UNKNOWN, { phase: "FailOver", ready: false }],
    [UNKNOWN, having(is("AllReplicasReady", "False"), is("NoWarnings", "True"))],
    [UNKNOWN, having(is("Ready", "True"), is("Synced", "False", "ReconcileError"))],
    [UNKNOWN, having(is("Degraded", "True"), is("Progressing", "True"))],
    [CERTIFICATE, having(issuing, is("Issuing", "True"))],
    [CNPG, { phase: "Setting up primary" }],
    [CNPG, { phase: "Failing over", ...having(is("Ready", "True")) }],
    [ZALANDO, { PostgresClusterStatus: "Creating" }],
    [KAFKA, having(is("NotReady", "True", "Creating"))],
    [KAFKA, having(is("ReconciliationPaused", "True"))],
    [KNATIVE, having(is("Ready", "Unknown", "RevisionMissing"))],
    [ARGO, { phase: "Paused", message: "CanaryPauseStep", ...having(is("Available", "True")) }],
    [GATEWAY, having(is("Accepted", "True"), is("Programmed", "False", "AddressNotAssigned"))],
  ])("%s is waited for with %j, until the timeout", (type, status) => {
    const rollout = custom(type, status);
    expect(rollout.later(5 * MINUTE).assess().state).toBe("deploying");
    expect(rollout.later(HOUR).assess()).toMatchObject({ state: "failed", problems: [{ code: "not-ready" }] });
  });

  it.each<[string, unknown]>([
    [UNKNOWN, { phase: "Running", ...having(is("BackupReady", "False")) }],
    [UNKNOWN, { state: "NoErrors" }],
    [UNKNOWN, having(is("Ready", "True"), is("Failed", "False"), is("Progressing", "True"), is("NoErrors", "True"))],
    [
      UNKNOWN,
      having(
        { ...is("Error", "True"), lastTransitionTime: "2026-01-01T11:00:00Z" },
        { ...is("ready", "True"), lastTransitionTime: "2026-01-01T11:05:00Z" },
      ),
    ],
    [CERTIFICATE, having(is("Ready", "True"), is("Issuing", "False", "Failed"))],
    [EXTERNAL_SECRET, having(is("Ready", "True"))],
    [SEALED_SECRET, having(is("Synced", "True"))],
    [CNPG, { phase: "Cluster in healthy state", ...having(is("ContinuousArchiving", "False")) }],
    [ZALANDO, { PostgresClusterStatus: "Running" }],
    [KAFKA, having(is("Warning", "True"), is("Ready", "True"))],
    [KNATIVE, having(is("Ready", "True"))],
    [ARGO, { phase: "Healthy", observedGeneration: "1" }],
    [ROUTE, { parents: [having(is("Accepted", "True"), is("ResolvedRefs", "True"))] }],
  ])("%s is ready with %j", (type, status) => {
    expect(custom(type, status).assess()).toMatchObject({ state: "ready", problems: [], warnings: [] });
  });

  it("is explained by its last warning event, if its status gives no reason", () => {
    const rollout = custom(ZALANDO, { PostgresClusterStatus: "CreateFailed" });
    rollout.addEvent(rollout.objects[0], "Warning", "Create", WHY);
    expect(rollout.assess()).toMatchObject({
      state: "failed",
      problems: [{ message: `postgresql/db has failed: ${WHY}.` }],
    });
  });

  const waiting = { ...is("Accepted", "Unknown", "Pending"), lastTransitionTime: "1970-01-01T00:00:00Z" };
  const oneOfTwo = { parents: [{ parentRef: { name: "a" }, ...having(is("Accepted", "True")) }] };
  it.each<[string, unknown, object?]>([
    ...[CERTIFICATE, EXTERNAL_SECRET, SEALED_SECRET, CNPG, ZALANDO, KAFKA, KNATIVE, ARGO, ROUTE].map(
      (type): [string, unknown] => [type, undefined],
    ),
    [GATEWAY, having(waiting)],
    [ROUTE, oneOfTwo, { spec: { parentRefs: [{ name: "a" }, { name: "b" }] } }],
  ])("%s that no operator has picked up says so", (type, status, rest) => {
    const rollout = custom(type, status, rest);
    expect(rollout.assess()).toMatchObject({ state: "deploying", warnings: [{ code: "no-operator" }] });
    expect(rollout.later(MINUTE).assess()).toMatchObject({ state: "failed", problems: [{ code: "no-operator" }] });
  });

  it("gets over an error while what it needs is still starting", () => {
    const rollout = custom("KafkaConnector.kafka.strimzi.io", having(is("NotReady", "True", "ConnectException")));
    add(rollout, KAFKA, having(is("NotReady", "True", "Creating")));
    expect(rollout.later(5 * MINUTE).assess().state).toBe("deploying");
    rollout.find("Kafka").status = having({ ...is("Ready", "True"), lastTransitionTime: rollout.time() });
    expect(rollout.assess().state).toBe("deploying");
    expect(rollout.later(30 * SECOND).assess().state).toBe("failed");
  });

  it("is not ready on the strength of a status from before its change", () => {
    const rollout = new Rollout();
    const managedFields = [{ time: rollout.time() }, { time: rollout.time(-HOUR), subresource: "status" }];
    add(rollout, ZALANDO, { PostgresClusterStatus: "Running" }, { metadata: { generation: 2, managedFields } });
    expect(rollout.assess().state).toBe("deploying");
    expect(rollout.later(5 * SECOND).assess().state).toBe("ready");
  });

  it("that opts out is not waited for, and its failure is a warning", () => {
    const rollout = custom(UNKNOWN, { phase: "Failed", message: WHY });
    rollout.tracked[0]!.wait = false;
    expect(rollout.assess()).toMatchObject({
      state: "ready",
      workloads: [{ ready: 0, note: "not waited for" }],
      warnings: [{ code: "object-failed" }],
    });
  });
});

describe("a pod that lacks its Secret", () => {
  function promised(by: string) {
    const rollout = recorded("missing-secret");
    const [, name = ""] = /Secret "(.+?)"/.exec(rollout.assess().problems[0]!.message)!;
    rollout.tracked[0]!.promised = [{ kind: "Secret", name, by: "cert-manager", for: by }];
    return rollout;
  }

  it.each([
    [EXTERNAL_SECRET, having(is("Ready", "False", "SecretSyncedError", WHY))],
    [SEALED_SECRET, having(is("Synced", "False", undefined, WHY))],
    [CERTIFICATE, having(issuing, is("Issuing", "False", "Failed", WHY))],
  ])("comes after the failing %s, at any time", (type, status) => {
    const rollout = add(recorded("missing-secret"), type, status);
    for (const wait of [0, MINUTE, HOUR]) {
      expect(codes(rollout.later(wait).assess().problems)).toEqual(["object-failed", "missing-secret"]);
    }
  });

  it("waits for the controller that is asked to make it, and names that at the timeout", () => {
    const rollout = promised("Ingress/web");
    expect(rollout.later(5 * MINUTE).assess()).toMatchObject({ state: "deploying", problems: [] });
    expect(rollout.later(HOUR).assess()).toMatchObject({
      state: "failed",
      problems: [{ code: "missing-secret", message: expect.stringContaining("Ingress/web asks cert-manager") }],
    });
  });

  it("fails when the Certificate that was made for the Ingress does", () => {
    const rollout = promised("Ingress/web");
    const [object] = custom(CERTIFICATE, having(issuing, is("Issuing", "False", "Failed", WHY))).objects;
    rollout.live = ({ type }) => (type === "object" ? { type, object } : undefined);
    expect(rollout.assess()).toMatchObject({ state: "failed", problems: [{ message: expect.stringContaining(WHY) }] });
  });
});
