import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Logger } from "pino";
import { callerAddress, checkHost, checkSameOrigin } from "@/lib/access/origin";
import { OffshootError } from "@/lib/model/error";
import { goPageOf } from "@/lib/model/go";
import { errorDocument, errorHeaders } from "@/lib/server/api/error-document";
import { isPublicDelivery } from "@/lib/server/api/webhook";
import { GATE_PATH } from "@/lib/server/gate/request";
import { ADDRESS_HEADER, LINK_HEADER } from "@/lib/server/runtime";
import type { Site } from "@/lib/service/site";
import { dropWhenStalled } from "./stalled";
import { routeUpgrades, upgradeOf } from "./upgrade";

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const securityHeaders = new Map([
  // For all that is not a page. proxy.ts gives each page its own policy, with a nonce.
  ["content-security-policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["permissions-policy", "camera=(), microphone=(), geolocation=()"],
  ["referrer-policy", "same-origin"],
  ["x-content-type-options", "nosniff"],
  ["x-frame-options", "DENY"],
]);

/** Longer than the minute for which proxies keep an idle connection, or they would reuse one that is closing. */
const KEEP_ALIVE_MS = 75_000;
/** The gate is sent an application's own cookies and query, which can exceed Node's 16 KiB. */
const MOST_HEADER_BYTES = 128 << 10;

function checkPath(path: string): void {
  try {
    decodeURIComponent(path);
  } catch {
    const fix = "Percent-encode each segment as UTF-8; a % itself is %25.";
    throw new OffshootError({ class: "invalid", code: "bad-request", message: "The address is not valid.", fix });
  }
}

/** Next would refuse or tidy the part of a link that is the application's, so it gets that in a header. */
function routeLink(request: IncomingMessage): void {
  const { url = "", headers } = request;
  const page = goPageOf(url);
  delete headers[LINK_HEADER];
  if (!page) return;
  headers[LINK_HEADER] = url;
  request.url = url.replace(/^[^?]*/, () => page);
}

/** Next answers any other method with a bare 400 or 500. */
const methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

function refuseMethod(response: ServerResponse, method: string): void {
  const message = `No route takes ${method}.`;
  const error = new OffshootError({ class: "invalid", code: "bad-method", message, fix: "Use GET, POST or DELETE." });
  refuse(response.setHeader("allow", "GET, POST, DELETE"), error, 405);
}

function refuse(response: ServerResponse, error: unknown, status?: number): void {
  if (response.headersSent) return void response.destroy();
  const document = errorDocument(error, status);
  response.writeHead(document.status, errorHeaders(document));
  response.end(JSON.stringify(document));
}

/** The HTTP server. It checks the host, origin, path and method of every request, and sets the security headers. */
export function createListener(log: Logger, { origin, proxies }: Site, handle: Handler): Server {
  const own = origin === undefined ? undefined : new URL(origin);
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, maxHeaderSize: MOST_HEADER_BYTES };
  const server = createServer(options, async (request, response) => {
    const { method = "GET", headers } = request;
    // The gate speaks for an application's host, so none of the dashboard's checks and headers apply.
    if (GATE_PATH.test(request.url ?? "")) return handle(request, response).catch((error) => refuse(response, error));
    // The query is never logged: a sign-in link's holds its token.
    const [path = ""] = (request.url ?? "").split("?");
    const start = performance.now();
    response.once("close", () => {
      const facts = { method, path, status: response.statusCode, milliseconds: Math.round(performance.now() - start) };
      log[method === "GET" && response.statusCode < 400 ? "debug" : "info"](facts, "A request ended");
    });
    dropWhenStalled(response);
    response.setHeaders(securityHeaders);
    if (own?.protocol === "https:") response.setHeader("strict-transport-security", "max-age=31536000");
    try {
      // Proxies, probes and Services each use another name, and a cookie for the public one goes to none of them.
      if (!own && !isPublicDelivery(method, path, headers.host)) checkHost(headers.host);
      // A WebSocket opens with a GET, and any page may ask for one.
      checkSameOrigin(upgradeOf(request) ? "POST" : method, headers, origin);
      routeLink(request);
      checkPath(goPageOf(path) ?? path);
      if (!methods.includes(method)) return refuseMethod(response, method);
      Object.assign(headers, {
        // next-auth takes its own address from these, so they say only what was configured or checked.
        "x-forwarded-host": own?.host ?? headers.host,
        "x-forwarded-proto": own?.protocol.slice(0, -1) ?? "http",
        [ADDRESS_HEADER]: callerAddress(request, proxies),
      });
      await handle(request, response);
    } catch (error) {
      refuse(response, error);
    }
  });
  routeUpgrades(server);
  return server;
}
