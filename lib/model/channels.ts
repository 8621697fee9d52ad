/** The first byte of each WebSocket message. But for `pause`, the numbers are those of Kubernetes' `v5.channel.k8s.io`. */
export const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, pause: 5, close: 255 } as const;

/** A session in which nothing is sent for this long is ended. */
export const IDLE_MINUTES = 30;

export interface Frame {
  channel: number;
  data: Uint8Array;
}

/** A command that runs in a container, or one connection to a port. Neither direction runs ahead of its reader. */
export interface Channels {
  /** Ends when the other side has closed, and throws what went wrong. */
  frames: AsyncIterable<Frame>;
  /** Resolves once the frame has left this process. After the end it does nothing. */
  send(frame: Frame): Promise<void>;
  close(): void;
}

export function jsonFrame(channel: number, value: unknown): Frame {
  return { channel, data: new TextEncoder().encode(JSON.stringify(value)) };
}

export function jsonOf<T>({ data }: Frame): T {
  return JSON.parse(new TextDecoder().decode(data)) as T;
}

export function resizeFrame(columns: number, rows: number): Frame {
  return jsonFrame(CHANNEL.resize, { Width: columns, Height: rows });
}

export const END_OF_INPUT: Frame = { channel: CHANNEL.close, data: Uint8Array.of(CHANNEL.stdin) };
