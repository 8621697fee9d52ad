import type { ServerResponse } from "node:http";

const STALL_MS = 15_000;

/** Closes the connection of a client that has stopped taking its answer. An answer that is merely quiet stays open. */
export function dropWhenStalled(response: ServerResponse, milliseconds: number = STALL_MS): void {
  response.setTimeout(milliseconds, () => {
    // An ordinary close would keep the system's buffers for as long as the client leaves them unread.
    if (response.socket?.writableLength) response.socket.resetAndDestroy();
  });
}
