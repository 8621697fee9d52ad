import { on } from "node:events";
import type { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { WebSocket, type ClientOptions } from "ws";
import type { Channels, Frame } from "@/lib/model/channels";

export const SOCKET_OPTIONS = { maxPayload: 1024 * 1024, perMessageDeflate: false } as const;
/** Proxies drop a connection that is silent for a minute. */
const PING_MS = 20_000;
const HANDSHAKE_MS = 45_000;

/** Call it before the socket's first message. The socket is not read while a few messages wait for their reader. */
export function channelsOf(socket: WebSocket): Channels {
  const messages = on(socket, "message", { close: ["close"], highWaterMark: 4, lowWaterMark: 2 });
  // A ping to a peer that has closed would reset the connection, and lose what is still unread.
  const canPing = (): boolean => socket.readyState === WebSocket.OPEN && !socket.isPaused && !socket.bufferedAmount;
  const pings = setInterval(() => canPing() && socket.ping(), PING_MS).unref();
  socket.on("error", () => undefined).once("close", () => clearInterval(pings));

  async function* frames(): AsyncGenerator<Frame> {
    for await (const [message] of messages as AsyncIterable<[Buffer]>) {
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

/** Gives the HTTP answer if the server does not upgrade. `signal` also closes the connection once it is open. */
export function openWebSocket(
  url: URL,
  protocols: string[],
  options: RequestOptions,
  signal?: AbortSignal,
): Promise<Channels | IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const all = { ...options, ...SOCKET_OPTIONS, handshakeTimeout: HANDSHAKE_MS } as ClientOptions;
    const socket = new WebSocket(url, protocols, all);
    const channels = channelsOf(socket);
    signal?.addEventListener("abort", channels.close);
    socket.once("close", () => signal?.removeEventListener("abort", channels.close));
    socket.once("error", reject).once("open", () => resolve(channels));
    socket.once("unexpected-response", (_request, response) => resolve(response.once("close", channels.close)));
  });
}
