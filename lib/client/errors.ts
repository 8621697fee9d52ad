import { errorStatus, fetchFailure, invalid, OffshootError, type ErrorClass } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";

export function fromDocument({ status, code, detail, fix, problems, plan }: ErrorDocument): OffshootError {
  const known = (Object.keys(errorStatus) as ErrorClass[]).find((name) => errorStatus[name] === status);
  const kind = known ?? (status < 500 ? "invalid" : "internal");
  return new OffshootError({ class: kind, code, message: detail, fix, problems, plan });
}

export function unreachable(server: string, error: unknown): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "server-unreachable",
    message: `The Offshoot server at ${server} cannot be reached: ${fetchFailure(error)}.`,
    fix: "Check that it is running and that your network reaches it.",
    cause: error,
  });
}

export function notOffshoot(server: string, response: Response): OffshootError {
  const location = response.headers.get("location");
  const answer = `HTTP ${response.status}${location ? `, redirecting to ${location.split("?")[0]}` : ""}`;
  return invalid(
    "not-offshoot",
    `What answers at ${server} is not Offshoot's API (${answer}).`,
    "Check the server's address, and any proxy in front of it.",
  );
}

function isDocument(body: unknown): body is ErrorDocument {
  const { status, code, detail, fix }: Partial<Record<string, unknown>> = Object(body);
  return typeof status === "number" && [code, detail, fix].every((text) => typeof text === "string");
}

/** The error that a refusal stands for, also when a proxy wrote it. */
export async function fromResponse(server: string, response: Response): Promise<OffshootError> {
  const body: unknown = await response.json().catch(() => undefined);
  if (isDocument(body)) return fromDocument(body);
  if (response.status >= 500) return unreachable(server, new Error(`HTTP ${response.status}`));
  if (response.status !== 413) return notOffshoot(server, response);
  return new OffshootError({
    class: "too-large",
    code: "request-too-large",
    message: `A proxy in front of ${server} refused the request as too large.`,
    fix: "Raise its limit on request bodies to 25 MiB.",
  });
}
