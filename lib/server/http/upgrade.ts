import { ServerResponse, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { WebSocketServer, type ServerOptions } from "ws";
import { IDLE_MINUTES } from "@/lib/model/channels";
import { channelsOf, SOCKET_OPTIONS } from "@/lib/network/websocket";
import { isSocketPath } from "@/lib/server/api/router";
import type { AcceptSocket } from "@/lib/server/api/socket";

/** A slow reader may need long for what is still on its way when the command has ended. */
const CLOSE_MS = IDLE_MINUTES * 60_000;

const options = { ...SOCKET_OPTIONS, noServer: true, clientTracking: false, closeTimeout: CLOSE_MS };
const sockets = new WebSocketServer(options as ServerOptions);
const accepts = new WeakMap<IncomingMessage, AcceptSocket>();

/** Defined for a request that asks for a WebSocket on a route that has one. */
export function upgradeOf(request: IncomingMessage): AcceptSocket | undefined {
  return accepts.get(request);
}

/** Node has stopped parsing the connection, so it gets the request again without the offer, as from a new one. */
function decline(server: Server, request: IncomingMessage, socket: Socket, head: Buffer): void {
  const { method, url, httpVersion, rawHeaders } = request;
  const lines = rawHeaders.flatMap((name, at) =>
    at % 2 || /^upgrade$/i.test(name) ? [] : `${name}: ${rawHeaders[at + 1]}`,
  );
  const text = [`${method} ${url} HTTP/${httpVersion}`, ...lines, "", ""].join("\r\n");
  socket.unshift(Buffer.concat([Buffer.from(text, "latin1"), head]));
  server.emit("connection", socket);
}

/** Sends a request for a WebSocket down the way of every other, so that it passes the same checks. */
export function routeUpgrades(server: Server): void {
  server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    const { method, url = "", headers } = request;
    // Hot reload has a listener of its own.
    if (url.startsWith("/_next/") && server.listenerCount("upgrade") > 1) return;
    if (method !== "GET" || headers.upgrade?.toLowerCase() !== "websocket" || !isSocketPath(url))
      return decline(server, request, socket, head);
    socket.on("error", () => undefined);
    // An answer to an earlier request is still being written.
    if ("_httpMessage" in socket && socket._httpMessage) return void socket.destroy();
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.once("finish", () => socket.destroySoon());
    accepts.set(request, (serve) => {
      response.statusCode = 101;
      sockets.handleUpgrade(request, socket, head, (accepted) =>
        serve({ ...channelsOf(accepted, "server"), end: () => accepted.close(1000) }),
      );
    });
    server.emit("request", request, response);
  });
}
