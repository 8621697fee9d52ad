import { STATUS_CODES } from "node:http";
import { errorStatus, toOffshootError } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";
import { limits } from "@/lib/model/limits";

export const PROBLEM_JSON = "application/problem+json";

/** `status` is for the few faults that only HTTP has, such as a wrong method. */
export function errorDocument(error: unknown, status?: number): ErrorDocument {
  const { class: kind, code, message, fix, problems, plan } = toOffshootError(error);
  status ??= errorStatus[kind];
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    detail: message,
    code,
    fix,
    ...(problems.length > 0 && { problems }),
    plan,
  };
}

export function errorHeaders({ status }: ErrorDocument): Record<string, string> {
  return {
    "content-type": PROBLEM_JSON,
    "cache-control": "no-store",
    ...(status === 401 && { "www-authenticate": 'Bearer realm="Offshoot"' }),
    ...(status === 429 && { "retry-after": String(limits.throttleSeconds) }),
  };
}

export function errorResponse(document: ErrorDocument, headers: Record<string, string> = {}): Response {
  return Response.json(document, { status: document.status, headers: { ...errorHeaders(document), ...headers } });
}
