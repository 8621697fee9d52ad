import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { AcceptSocket } from "@/lib/server/api/socket";
import { acceptsGzip } from "./assets";
import type { Handler } from "./listener";
import { upgradeOf } from "./upgrade";

/** All of /api but sign-in, which is next-auth's. An unknown path there gets the API's error, and not a page. */
const API_PATH = /^\/api(\?|$|\/(?!auth\/))/;

/** A smaller answer fits in one packet as it is. */
const GZIP_FROM_BYTES = 1024;

/** Its signal aborts when the caller leaves. The body is read only on demand, so a refused upload costs no memory. */
function toRequest(incoming: IncomingMessage, outgoing: ServerResponse): Request {
  const { method = "GET", url } = incoming;
  const disconnected = new AbortController();
  outgoing.once("close", () => outgoing.writableFinished || disconnected.abort());
  const init = {
    method,
    headers: Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]),
    // The connection has to outlive a body that is too large, to carry the refusal.
    body: method === "GET" || method === "HEAD" ? null : incoming.iterator({ destroyOnReturn: false }),
    duplex: "half",
    signal: disconnected.signal,
  };
  // Node takes an async iterable as a body, which the DOM's types do not know.
  return new Request(`http://localhost${url}`, init as unknown as RequestInit);
}

async function sendResponse(outgoing: ServerResponse, response: Response): Promise<void> {
  // The connection has become a WebSocket.
  if (outgoing.statusCode === 101) return;
  const { status, headers, body } = response;
  outgoing.statusCode = status;
  outgoing.setHeaders(headers);
  if (!body) return void outgoing.end();
  if (headers.get("content-type")?.startsWith("text/event-stream")) {
    // This fails when the caller has left, and then there is nobody to tell.
    return pipeline(Readable.fromWeb(body as ReadableStream), outgoing).catch(() => undefined);
  }
  const bytes = Buffer.from(await response.arrayBuffer());
  outgoing.setHeader("vary", "accept-encoding");
  if (bytes.length < GZIP_FROM_BYTES || !acceptsGzip(outgoing.req)) return void outgoing.end(bytes);
  const packed = await promisify(gzip)(bytes);
  outgoing.setHeader("content-encoding", "gzip").end(packed);
}

/** Answers the API's paths, and passes all else on. */
export function withApi(
  answer: (request: Request, accept?: AcceptSocket) => Promise<Response>,
  next: Handler,
): Handler {
  return async (incoming, outgoing) =>
    API_PATH.test(incoming.url ?? "")
      ? sendResponse(outgoing, await answer(toRequest(incoming, outgoing), upgradeOf(incoming)))
      : next(incoming, outgoing);
}
