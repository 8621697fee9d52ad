import type { Logger } from "pino";
import type { Caller, Credentials, Proof } from "@/lib/access/credentials";
import { notAllowed } from "@/lib/operations/permit";
import { hasAnyRole, withGroupsCaveat } from "@/lib/model/access";
import { type OffshootError, toOffshootError } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";
import { loggable } from "@/lib/service/log";
import { ADDRESS_HEADER, type Authentication } from "@/lib/server/runtime";
import type { ServedOffshoot } from "@/lib/service/served";
import type { Receiver } from "@/lib/controllers/manager";
import { errorDocument, errorResponse } from "./error-document";
import { eventStream } from "./event-stream";
import { answerLoginClaim, isLoginClaim } from "./login";
import { whileAuthorized } from "./reauthenticate";
import { handleRoute } from "./handlers";
import { readInput } from "./input";
import { matchRoute } from "./router";
import { endWithError, relay, upgradeRequired, type AcceptSocket } from "./socket";
import { answerDelivery, webhookProject } from "./webhook";

interface Api {
  auth: Pick<Authentication, "readSession" | "claimLogin">;
  credentials: Credentials;
  offshootFor(caller: Caller): ServedOffshoot;
  receive: Receiver;
  log: Logger;
  /** Aborts when the server stops. */
  lifetime: AbortSignal;
}

/** A query ends quietly on an abort, and the reader must not take that for the end of a log. */
async function* unlessStopped(events: AsyncIterable<object>, lifetime: AbortSignal): AsyncGenerator<object> {
  yield* events;
  lifetime.throwIfAborted();
}

/** The caller is identified before anything else, so no route can forget to, and an anonymous one learns nothing. */
export async function answer(api: Api, request: Request, accept?: AcceptSocket): Promise<Response> {
  const url = new URL(request.url);
  const explain = (error: unknown): ErrorDocument => {
    if (toOffshootError(error).class === "internal" && !request.signal.aborted) {
      api.log.error({ path: url.pathname, error: loggable(error) }, "A request failed");
    }
    return errorDocument(error);
  };
  const address = request.headers.get(ADDRESS_HEADER) ?? "";
  try {
    // A delivery has no caller. It proves itself with its project's secret.
    const project = webhookProject(request.method, url.pathname);
    if (project !== undefined) {
      return await answerDelivery(api.receive, project, request).catch((error: OffshootError) => {
        if (error.class === "unauthenticated") api.credentials.throttle.failed(address, "delivery");
        throw error;
      });
    }
    if (isLoginClaim(request.method, url.pathname)) return await answerLoginClaim(api.auth, url, request);
    const session = await api.auth.readSession(request.headers.get("cookie"));
    const proof: Proof = { authorization: request.headers.get("authorization"), session, address };
    const caller = await api.credentials.require(proof);
    if (!hasAnyRole(caller.rights))
      throw notAllowed(withGroupsCaveat(caller.rights, `${caller.name} has no role in any project.`));
    const match = matchRoute(request.method, url.pathname);
    if (match instanceof Response) return match;
    if (match.route.response?.socket && !accept) return upgradeRequired();
    const authorization = { caller, again: () => api.credentials.again(proof), ended: new AbortController() };
    const signal = AbortSignal.any([request.signal, authorization.ended.signal]);
    const response = await handleRoute(match.id, {
      params: match.params,
      input: await readInput(match.route, url, request),
      headers: request.headers,
      offshoot: api.offshootFor({ ...caller, idempotencyKey: request.headers.get("idempotency-key") || undefined }),
      signal,
      stream: (events) => eventStream(unlessStopped(whileAuthorized(events, authorization), api.lifetime), explain),
      socket(session) {
        const frames = whileAuthorized(session.frames, authorization);
        accept?.((client) => void relay(client, { ...session, frames }, { signal, lifetime: api.lifetime }, explain));
        return new Response();
      },
    });
    if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
    return response;
  } catch (error) {
    const document = explain(error);
    // A page cannot read the answer to its handshake. The listener has refused those of other origins.
    if (request.headers.has("origin") && document.status !== 401) accept?.((client) => endWithError(client, document));
    return errorResponse(document);
  }
}
