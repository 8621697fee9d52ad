import type { Logger } from "pino";
import type { Caller, Credentials, Proof } from "@/lib/access/credentials";
import { notAllowed } from "@/lib/operations/permit";
import { hasAnyRole } from "@/lib/model/access";
import { OffshootError, toOffshootError } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";
import { loggable } from "@/lib/service/log";
import { ADDRESS_HEADER } from "@/lib/server/runtime";
import type { ServedOffshoot } from "@/lib/service/served";
import type { Receiver } from "@/lib/controllers/branches/sync";
import { errorDocument, errorResponse } from "./error-document";
import { eventStream } from "./event-stream";
import { whileEntitled } from "./lasting";
import type { Exchange, Route } from "./route";
import { routes } from "./routes";
import { answerDelivery, webhookProject } from "./webhook";

interface Api {
  credentials: Credentials;
  offshootFor(caller: Caller): ServedOffshoot;
  receive: Receiver;
  log: Logger;
  /** Aborts when the server stops. */
  lifetime: AbortSignal;
}

const SEE_ROUTES = "/api/v1/openapi.json lists the routes.";

const patterns = routes.map((route) => {
  const source = route.path.replaceAll(".", "\\.").replace(/{(\w+)}/g, "(?<$1>[^/]+)");
  return { route, pattern: new RegExp(`^/api/v1${source}/?$`) };
});

function routesAt(pathname: string): { route: Route; segments: Record<string, string> }[] {
  return patterns.flatMap(({ route, pattern }) => {
    const match = pattern.exec(pathname);
    const segments = Object.entries(match?.groups ?? {}).map(([name, text]) => [name, decodeURIComponent(text)]);
    return match ? { route, segments: Object.fromEntries(segments) } : [];
  });
}

/** A stream that is opened for a HEAD would never be read or closed. */
function takes(route: Route, method: string): boolean {
  if (method !== "HEAD") return route.method === method;
  return route.method === "GET" && !route.answers.some(({ events }) => events);
}

async function dispatch(exchange: Exchange): Promise<Response> {
  const { method, url } = exchange.request;
  const { pathname } = new URL(url);
  const candidates = routesAt(pathname);
  const found = candidates.find(({ route }) => takes(route, method));
  if (found) return found.route.handle(exchange, found.segments);
  if (candidates.length === 0) {
    const message = `There is no route ${pathname}.`;
    throw new OffshootError({ class: "not-found", code: "no-route", message, fix: SEE_ROUTES });
  }
  const allowed = candidates.map(({ route }) => route.method);
  const message = `${pathname} does not take ${method}.`;
  const fix = `Use ${allowed.join(" or ")}. ${SEE_ROUTES}`;
  const error = new OffshootError({ class: "invalid", code: "bad-method", message, fix });
  return errorResponse(errorDocument(error, 405), { allow: allowed.join(", ") });
}

/** A use case ends quietly on an abort, and the reader must not take that for the end of a log. */
async function* unlessStopped(events: AsyncIterable<object>, lifetime: AbortSignal): AsyncGenerator<object> {
  yield* events;
  lifetime.throwIfAborted();
}

/** The caller is identified before anything else, so no route can forget to, and a stranger learns nothing. */
export async function answer(api: Api, request: Request, session: unknown): Promise<Response> {
  const explain = (error: unknown): ErrorDocument => {
    if (toOffshootError(error).class === "internal" && !request.signal.aborted) {
      api.log.error({ path: new URL(request.url).pathname, error: loggable(error) }, "A request failed");
    }
    return errorDocument(error);
  };
  const address = request.headers.get(ADDRESS_HEADER) ?? "";
  try {
    // A delivery has no caller. It proves itself with its project's secret.
    const project = webhookProject(request.method, new URL(request.url).pathname);
    if (project !== undefined) {
      return await answerDelivery(api.receive, project, request).catch((error: OffshootError) => {
        if (error.class === "unauthenticated") api.credentials.throttle.failed(address, "delivery");
        throw error;
      });
    }
    const proof: Proof = { authorization: request.headers.get("authorization"), session, address };
    const caller = await api.credentials.require(proof);
    if (!hasAnyRole(caller.rights)) throw notAllowed(`${caller.name} has no role in any project.`);
    const entitlement = { caller, again: () => api.credentials.again(proof), ended: new AbortController() };
    const response = await dispatch({
      request,
      offshoot: api.offshootFor(caller),
      signal: AbortSignal.any([request.signal, entitlement.ended.signal]),
      stream: (events) => eventStream(unlessStopped(whileEntitled(events, entitlement), api.lifetime), explain),
    });
    if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
    return response;
  } catch (error) {
    return errorResponse(explain(error));
  }
}
