import { isOffshootError, OffshootError, type ErrorDetails } from "@/lib/model/error";
import { isMap } from "./object";

/** The API server's own account of a refusal. */
export interface ApiStatus {
  kind: "Status";
  code: number;
  reason?: string;
  message: string;
  details?: { name?: string; kind?: string; causes?: { reason?: string; message?: string; field?: string }[] };
  /** From the answer's `Retry-After`. */
  retryAfterMs?: number;
  /** A 409 that is about a quota, and says nothing of the object that was written. */
  isQuotaRace?: boolean;
}

export function readStatus(code: number, body: string): ApiStatus {
  try {
    const parsed = JSON.parse(body) as Partial<ApiStatus>;
    if (parsed.kind === "Status") return { ...parsed, kind: "Status", code, message: parsed.message ?? "" };
  } catch {
    // A proxy in between answers in plain text or HTML.
  }
  return { kind: "Status", code, message: body.trim().slice(0, 300) || `HTTP ${code}` };
}

/**
 * Admission counts a write in its namespace's quota, and passes the conflict on when another write got there first.
 * Nothing was stored, so the same request can be sent again. GKE has a quota in every namespace.
 */
export function markQuotaRace(status: ApiStatus, path: string): ApiStatus {
  const { kind = "", name } = status.details ?? {};
  const isQuota = status.reason === "Conflict" && /^(cluster)?resourcequotas$/.test(kind);
  if (!isQuota || path.replace(/\/status$/, "").endsWith(`/${kind}/${name}`)) return status;
  // The pause is random, so that the writes that met do not meet again.
  return { ...status, isQuotaRace: true, retryAfterMs: 50 + Math.random() * 450 };
}

/** The status behind an error, if the API server was reached and refused. */
export function statusOf(error: unknown): ApiStatus | undefined {
  const cause = isOffshootError(error) ? error.cause : undefined;
  return isMap(cause) && cause.kind === "Status" ? (cause as unknown as ApiStatus) : undefined;
}

export function hasStatus(error: unknown, ...codes: number[]): boolean {
  const status = statusOf(error);
  return status !== undefined && !status.isQuotaRace && codes.includes(status.code);
}

/** For `.catch`: turns these refusals into `undefined`. */
export function unless(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (hasStatus(error, ...codes)) return undefined;
    throw error;
  };
}

/** The last is for a value that Go cannot hold in the field's type, such as 1.5 replicas. */
const schemaMismatch =
  /failed to create typed (patch|new) object|failed to create manager for existing fields|failed to convert new object .*: unable to convert unstructured object/;

/** Server-side apply answers 500 to a manifest that does not fit its schema. */
export function isSchemaMismatch(status: ApiStatus): boolean {
  return schemaMismatch.test(status.message);
}

/** The cluster gave no verdict. Its admission plugins answer 403 until their caches are filled after a start. */
export function isBusy(status: ApiStatus): boolean {
  if (status.isQuotaRace) return true;
  if (status.code === 403) return status.message.includes("not yet ready to handle request");
  return status.code === 429 || (status.code >= 500 && !isSchemaMismatch(status));
}

const missingRight =
  /User "([^"]*)" cannot (\w+) resource "([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]*)")?/;

function explain(status: ApiStatus): Omit<ErrorDetails, "cause"> {
  const right = missingRight.exec(status.message);
  if (right) {
    const [, user, verb, resource, group, namespace] = right;
    const what = `${verb} ${resource}${group ? `.${group}` : ""}`;
    return {
      class: "forbidden",
      code: "missing-right",
      message: `The cluster does not let ${user} ${what} ${namespace ? `in the namespace ${namespace}` : "cluster-wide"}.`,
      fix: `Ask the cluster's administrator for a ${namespace ? "Role" : "ClusterRole"} that allows it, or use another account with --context.`,
    };
  }
  if (status.code === 401) {
    return {
      class: "unavailable",
      code: "cluster-credentials",
      message: "The cluster does not accept the kubeconfig's credentials.",
      fix: "Sign in to the cluster again, and check with `kubectl auth whoami`.",
    };
  }
  if (isBusy(status)) {
    return {
      class: "unavailable",
      code: "cluster-error",
      message: `The cluster answered ${status.code}: ${status.message}`,
      fix: "Try again. If it lasts, check the API server and its admission webhooks.",
    };
  }
  return {
    class: status.code === 404 ? "not-found" : status.code === 409 ? "conflict" : "invalid",
    code: "cluster-refused",
    message: `The cluster refused: ${status.message}`,
    fix: "Correct what the cluster names, and try again.",
  };
}

export function refusal(status: ApiStatus): OffshootError {
  return new OffshootError({ ...explain(status), cause: status });
}

export function clusterUnreachable(server: string, error: unknown, proxy?: URL): OffshootError {
  const code = isMap(error) && typeof error.code === "string" ? error.code : "";
  const reason = (error instanceof Error && error.message) || code || "no answer";
  return new OffshootError({
    class: "unavailable",
    code: "cluster-unreachable",
    message: `The cluster at ${server} cannot be reached${proxy ? ` through the proxy ${proxy.host}` : ""}: ${reason}.`,
    fix: /CERT|SSL|TLS|SIGNATURE/.test(code)
      ? "Check the cluster's address and certificate-authority in the kubeconfig."
      : proxy
        ? "Check the proxy. If the cluster is reached without one, add its host to NO_PROXY, or remove the kubeconfig's proxy-url."
        : "Check that it is running and that your network or VPN reaches it: `kubectl cluster-info`.",
    cause: error,
  });
}
