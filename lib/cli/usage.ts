import { OffshootError } from "@/lib/model/error";

export function usageError(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "invalid", code: "usage", message, fix });
}

export function declined(): OffshootError {
  return new OffshootError({
    class: "blocked",
    code: "declined",
    message: "It was not confirmed, so nothing was changed.",
    fix: "Run it again and answer y to go ahead.",
  });
}

/** `left` says what state things are in. */
export function interruptedError(left: string, fix: string): OffshootError {
  return new OffshootError({ class: "unavailable", code: "interrupted", message: `Interrupted. ${left}`, fix });
}
