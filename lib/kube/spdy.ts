import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { constants, deflateRawSync, deflateSync } from "node:zlib";
import { CHANNEL, type Channels, type Frame } from "@/lib/model/channels";
import { HANDSHAKE_MS, PING_MS } from "@/lib/network/websocket";

/** Kubernetes' name for each channel's stream. Channel N is stream 2N + 1, since a client's streams are odd. */
const STREAM_TYPES = ["stdin", "stdout", "stderr", "error"];
/** The first word of a control frame: its mark, version 3 and its type. A data frame has its stream there. */
const [SYN_STREAM, PING] = [0x8003_0001, 0x8003_0006];
const FIN = 1;
const HEADER_BYTES = 8;
const NOTHING = Buffer.alloc(0);

const streamOf = (channel: number): number => 2 * channel + 1;

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, index) => bytes.writeUInt32BE(value, 4 * index));
  return bytes;
}

function packed(first: number, data: Uint8Array, flags = 0): Buffer {
  return Buffer.concat([words(first, flags * 2 ** 24 + data.length), data]);
}

/** The headers of all streams are one zlib stream, so only the first has its preamble. */
function synStream(type: string, channel: number): Buffer {
  const texts = ["streamtype", type].flatMap((text) => [words(text.length), Buffer.from(text)]);
  const deflate = channel === 0 ? deflateSync : deflateRawSync;
  const headers = deflate(Buffer.concat([words(1), ...texts]), { finishFlush: constants.Z_SYNC_FLUSH });
  return packed(SYN_STREAM, Buffer.concat([words(streamOf(channel), 0), Buffer.alloc(2), headers]));
}

/** Container runtimes use none of SPDY's flow control, and need no answer to a control frame. */
async function* dataFrames(socket: Duplex, onRead: () => void): AsyncGenerator<Frame> {
  let unread = NOTHING;
  for await (const chunk of socket) {
    onRead();
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + unread.readUIntBE(5, 3);
      if (unread.length < end) break;
      const [channel, flags] = [(unread.readUInt32BE() - 1) / 2, unread.readUInt8(4)];
      const data = unread.subarray(HEADER_BYTES, end);
      unread = unread.subarray(end);
      if (!STREAM_TYPES[channel]) continue;
      if (data.length > 0) yield { channel, data };
      if (flags & FIN) yield { channel: CHANNEL.close, data: Uint8Array.of(channel) };
    }
  }
}

function commandChannels(socket: Duplex): Channels {
  let wasRead = false;
  const pings = setInterval(() => {
    // A ping to a runtime that has closed would reset the connection, and lose the output that is still on its way.
    if (!wasRead && !socket.readableLength && !socket.writableLength) socket.write(packed(PING, words(1)));
    wasRead = false;
  }, PING_MS).unref();
  socket.on("error", () => undefined).once("close", () => clearInterval(pings));
  socket.write(Buffer.concat(STREAM_TYPES.map(synStream)));

  async function* frames(): AsyncGenerator<Frame> {
    try {
      yield* dataFrames(socket, () => (wasRead = true));
    } catch {
      // As with a WebSocket, a broken connection is one that ends without a status.
    }
  }
  function send({ channel, data }: Frame): Promise<void> {
    const stdin = streamOf(CHANNEL.stdin);
    const frame = channel === CHANNEL.close ? packed(stdin, NOTHING, FIN) : packed(stdin, data);
    return new Promise((resolve) => socket.write(frame, () => resolve()));
  }
  return { frames: frames(), send, close: () => void socket.destroy() };
}

/**
 * Starts a command that has input and no terminal, over SPDY/3.1, which the API server passes to the runtime untouched.
 * The end of an output is a frame on the close channel. Gives the HTTP answer if the server does not upgrade.
 */
export function openSpdyCommand(
  url: URL,
  options: RequestOptions,
  signal?: AbortSignal,
): Promise<Channels | IncomingMessage> {
  const upgrade = { connection: "Upgrade", upgrade: "SPDY/3.1", "x-stream-protocol-version": "v4.channel.k8s.io" };
  const all = { ...options, headers: { ...options.headers, ...upgrade }, signal, timeout: HANDSHAKE_MS };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "http:" ? http : https).request(url, all, resolve).on("error", reject);
    request.once("timeout", () => request.destroy(new Error("it did not answer in time")));
    request.once("upgrade", (_response, socket, head) => {
      socket.setTimeout(0).setNoDelay().unshift(head);
      const channels = commandChannels(socket);
      signal?.addEventListener("abort", channels.close);
      socket.once("close", () => signal?.removeEventListener("abort", channels.close));
      resolve(channels);
    });
    request.end();
  });
}
