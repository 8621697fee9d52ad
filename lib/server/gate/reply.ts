import type { ServerResponse } from "node:http";
import { GATE_PAGE_POLICY, gatePages, renderGatePage, type GatePage } from "./pages";
import { wantsPage, type GateRequest } from "./request";

/** Says why the gate answered in the application's place. */
const REASON_HEADER = "x-offshoot-gate";

export type GateReply =
  | "admit"
  /** Without an address the answer only carries its cookie: a 2xx would be taken for an admission. */
  | { redirect: string | undefined; keepsMethod?: true; cookie?: string }
  | (GatePage & { cookie?: string; retryAfter?: number });

/** nginx passes on no body, and takes any status but 2xx, 401 and 403 for an error. It sends a 401 on to `/enter`. */
function statusForNginx(reply: Exclude<GateReply, "admit">): number {
  if ("redirect" in reply) return 401;
  // nginx's own 503 is nearer the truth than a 403.
  return gatePages[reply.page].status === 503 ? 200 : 403;
}

/** `request` is absent at the dashboard's own host, where the caller is a browser. */
export function sendGateReply(response: ServerResponse, reply: GateReply, request?: GateRequest): void {
  // Envoy takes no other 2xx for an admission.
  if (reply === "admit") return void response.writeHead(200, { "content-length": 0 }).end();
  response.setHeader("cache-control", "no-store").setHeader(REASON_HEADER, "page" in reply ? reply.page : "redirect");
  if (reply.cookie) response.setHeader("set-cookie", reply.cookie);
  if (request?.controller === "nginx") return void response.writeHead(statusForNginx(reply)).end();
  if ("redirect" in reply) {
    const { redirect: location, keepsMethod } = reply;
    return void response.writeHead(location ? (keepsMethod ? 307 : 302) : 300, location ? { location } : {}).end();
  }
  const { status, text } = gatePages[reply.page];
  const isPage = !request || wantsPage(request);
  response.writeHead(status, {
    "content-type": `text/${isPage ? "html" : "plain"}; charset=utf-8`,
    "content-security-policy": GATE_PAGE_POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    ...(reply.retryAfter && { "retry-after": String(reply.retryAfter) }),
  });
  response.end(isPage ? renderGatePage(reply, request?.host) : `${text}\n`);
}
