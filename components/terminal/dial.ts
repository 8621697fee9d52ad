import type { Channels, Frame } from "@/lib/model/channels";

/** A browser's WebSocket. It cannot stop reading, so its user asks the server to pause. */
export function dial(url: URL, _headers: object, signal?: AbortSignal): Promise<Channels> {
  signal?.throwIfAborted();
  const socket = new WebSocket(url.href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  const close = (): void => socket.close();
  signal?.addEventListener("abort", close);
  const arrived = new ReadableStream<Frame>({
    start(controller) {
      socket.onclose = () => controller.close();
      socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
        const bytes = new Uint8Array(data);
        controller.enqueue({ channel: bytes[0] ?? 0, data: bytes.subarray(1) });
      };
    },
  }).getReader();
  async function* frames(): AsyncGenerator<Frame> {
    for (let next = await arrived.read(); !next.done; next = await arrived.read()) yield next.value;
  }
  async function send({ channel, data }: Frame): Promise<void> {
    const message = new Uint8Array(data.length + 1);
    message[0] = channel;
    message.set(data, 1);
    if (socket.readyState === WebSocket.OPEN) socket.send(message);
  }
  return new Promise((resolve, reject) => {
    socket.onopen = () => resolve({ frames: frames(), send, close });
    socket.onerror = () => reject(new Error("you are signed out, or a proxy does not pass WebSockets on"));
  });
}
