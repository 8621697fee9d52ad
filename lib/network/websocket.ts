import { on } from "node:events";
import { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { WebSocket, type ClientOptions } from "ws";
import type { Channels, Frame } from "@/lib/model/channels";
import { agentFor } from "./agents";
import { proxyFor } from "./proxy";

export const SOCKET_OPTIONS = { maxPayload: 1024 * 1024, perMessageDeflate: false } as const;
/** Proxies drop a connection that is silent for a minute. */
export const PING_MS = 20_000;
export const HANDSHAKE_MS = 45_000;

/** Upgrades a connection, or gives the HTTP answer. `signal` also closes the connection once it is open. */
export type Dialer = (url: URL, options: RequestOptions, signal?: AbortSignal) => Promise<Channels | IncomingMessage>;

/** Call it before the socket's first message. The socket is not read while a few messages wait for their reader. */
export function channelsOf(socket: WebSocket, side: "client" | "server"): Channels {
  const messages = on(socket, "message", { close: ["close"], highWaterMark: 4, lowWaterMark: 2 });
  let wasRead = false;
  const pings = setInterval(() => {
    // A ping to a server that has closed would reset the connection, and lose the output that is still on its way.
    const isBehind = side === "client" && (wasRead || socket.isPaused);
    if (socket.readyState === WebSocket.OPEN && !isBehind && !socket.bufferedAmount) socket.ping();
    wasRead = false;
  }, PING_MS).unref();
  socket.on("error", () => undefined).once("close", () => clearInterval(pings));

  async function* frames(): AsyncGenerator<Frame> {
    for await (const [message] of messages as AsyncIterable<[Buffer]>) {
      wasRead = true;
      if (message[0] !== undefined) yield { channel: message[0], data: message.subarray(1) };
    }
  }
  return {
    frames: frames(),
    send: ({ channel, data }) =>
      new Promise((resolve) => socket.send(Buffer.concat([Uint8Array.of(channel), data]), () => resolve())),
    close: () => socket.terminate(),
  };
}

export function webSocketDialer(...protocols: string[]): Dialer {
  return (url, options, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const all = { ...options, ...SOCKET_OPTIONS, handshakeTimeout: HANDSHAKE_MS } as ClientOptions;
      const socket = new WebSocket(url, protocols, all);
      const channels = channelsOf(socket, "client");
      signal?.addEventListener("abort", channels.close);
      socket.once("close", () => signal?.removeEventListener("abort", channels.close));
      socket.once("error", reject).once("open", () => resolve(channels));
      socket.once("unexpected-response", (_request, response) => resolve(response.once("close", channels.close)));
    });
}

/** Opens a WebSocket for Offshoot's HTTP client, by the proxy variables. */
export async function dialServer(
  url: URL,
  headers: Record<string, string>,
  signal?: AbortSignal,
): Promise<Channels | Response> {
  const answer = await webSocketDialer()(url, { headers, agent: agentFor(url, proxyFor(url)) }, signal);
  return answer instanceof IncomingMessage ? new Response(await text(answer), { status: answer.statusCode }) : answer;
}
