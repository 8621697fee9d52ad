import type { Plan } from "./plan";
import type { Problem } from "./problem";

/** The HTTP status that each class of error is answered with. */
export const errorStatus = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  blocked: 422,
  "too-many": 429,
  internal: 500,
  unavailable: 503,
} as const;
export type ErrorClass = keyof typeof errorStatus;

export interface ErrorDetails {
  class: ErrorClass;
  code: string;
  message: string;
  fix: string;
  /** Every cause, when there is more to say than one message. */
  problems?: Problem[];
  /** The plan that was refused, or the one that replaces a stale one. */
  plan?: Plan;
  cause?: unknown;
}

/** The one error type, from the engine to the HTTP answer and the terminal. */
export class OffshootError extends Error {
  override readonly name = "OffshootError";
  readonly class: ErrorClass;
  readonly code: string;
  readonly fix: string;
  readonly problems: Problem[];
  readonly plan: Plan | undefined;

  constructor(details: ErrorDetails) {
    super(details.message, { cause: details.cause });
    this.class = details.class;
    this.code = details.code;
    this.fix = details.fix;
    this.problems = details.problems ?? [];
    this.plan = details.plan;
  }
}

/** The user's input is at fault. */
export function invalid(code: string, message: string, fix: string): OffshootError {
  return new OffshootError({ class: "invalid", code, message, fix });
}

export function refuse(kind: ErrorClass, code: string, message: string, fix: string): never {
  throw new OffshootError({ class: kind, code, message, fix });
}

export function noPreviousRevision(name: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-previous-revision",
    message: `${name} has no revision before its current one.`,
    fix: `\`offshoot history ${name}\` lists its revisions. Each deploy that changes something makes one.`,
  });
}

/** The words of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Why a request failed. Node says only "fetch failed", and keeps the reason in the last cause, at times as a bare code. */
export function fetchFailure(error: unknown): string {
  if (error instanceof Error && error.cause instanceof Error) return fetchFailure(error.cause);
  return messageOf(error) || (error instanceof Error && "code" in error ? String(error.code) : "no answer");
}

/** Tests the name, because Next loads this module more than once and `instanceof` fails across the copies. */
export function isOffshootError(error: unknown): error is OffshootError {
  return error instanceof Error && error.name === "OffshootError";
}

export function toOffshootError(error: unknown): OffshootError {
  if (isOffshootError(error)) return error;
  if (error instanceof Error && error.name === "AbortError") {
    return new OffshootError({
      class: "unavailable",
      code: "interrupted",
      message: "Offshoot was interrupted before it had finished.",
      fix: "Do the same again; it carries on from what is there.",
      cause: error,
    });
  }
  return new OffshootError({
    class: "internal",
    code: "internal",
    message: `Offshoot ran into an unexpected error: ${messageOf(error)}`,
    fix: "Try again. If it keeps happening, report it with this message.",
    cause: error,
  });
}

/** The causes of an error: those that it lists, or else itself. */
export function problemsOf(error: unknown): Problem[] {
  const { problems, code, message, fix } = toOffshootError(error);
  return problems.length > 0 ? problems : [{ code, message, fix, evidence: [] }];
}
