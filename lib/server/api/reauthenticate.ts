import { isDeepStrictEqual } from "node:util";
import { RECHECK_MS, type Caller } from "@/lib/access/credentials";
import { OffshootError } from "@/lib/model/error";

/** Clients connect again after this class of error, and then get what their new rights allow. */
function rightsChanged(): OffshootError {
  const message = "Your roles have changed, so this stream has ended.";
  return new OffshootError({ class: "unavailable", code: "rights-changed", message, fix: "Open it again." });
}

/** Passes events on until the caller's credentials or roles change. `ended` is then aborted with the reason. */
export async function* whileAuthorized<Event>(
  events: AsyncIterable<Event>,
  { caller, again, ended }: { caller: Caller; again(): Promise<Caller>; ended: AbortController },
): AsyncGenerator<Event> {
  const timer = setInterval(() => {
    again().then(
      ({ rights }) => isDeepStrictEqual(rights, caller.rights) || ended.abort(rightsChanged()),
      (error: unknown) => ended.abort(error),
    );
  }, RECHECK_MS).unref();
  try {
    for await (const event of events) {
      if (ended.signal.aborted) break;
      yield event;
    }
  } catch (error) {
    if (!ended.signal.aborted) throw error;
  } finally {
    clearInterval(timer);
  }
  ended.signal.throwIfAborted();
}
