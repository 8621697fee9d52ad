import { CHANNEL, IDLE_MINUTES, jsonFrame, type Channels } from "@/lib/model/channels";
import { OffshootError } from "@/lib/model/error";
import type { ErrorDocument } from "@/lib/model/error-document";
import { abandonable } from "@/lib/model/waiting";
import { errorDocument, errorResponse } from "./error-document";

/** `end` closes it after all that was sent. */
type ClientSocket = Channels & { end(): void };

/** Switches the protocol. Whatever response follows is not sent. */
export type AcceptSocket = (serve: (client: ClientSocket) => void) => void;

/** How long a caller who is cut off has to read the reason. */
const FAREWELL_MS = 1000;

/** A link on another site can make a browser send a GET, so without an upgrade nothing may start. */
export function upgradeRequired(): Response {
  const fix = "Connect with a WebSocket client. A proxy in front of the server must pass the Upgrade header on.";
  const message = "This route is a WebSocket, and the request did not ask for one.";
  const error = new OffshootError({ class: "invalid", code: "upgrade-required", message, fix });
  return errorResponse(errorDocument(error, 426), { upgrade: "websocket" });
}

function serverStopping(): OffshootError {
  const message = "The session has ended, because the Offshoot server is stopping.";
  return new OffshootError({ class: "unavailable", code: "server-unavailable", message, fix: "Open it again." });
}

export function endWithError(client: ClientSocket, error: ErrorDocument): void {
  void client.send(jsonFrame(CHANNEL.status, { error }));
  client.end();
  setTimeout(client.close, FAREWELL_MS).unref();
}

/** Passes frames between a caller and a session, each only once the last has been taken. */
export async function relay(
  client: ClientSocket,
  session: Channels,
  { signal: request, lifetime }: { signal: AbortSignal; lifetime: AbortSignal },
  explain: (error: unknown) => ErrorDocument,
): Promise<void> {
  const signal = AbortSignal.any([request, lifetime]);
  let paused: { until: Promise<void>; resume(): void } | undefined;
  function pause(): typeof paused {
    let resume = (): void => undefined;
    return { until: new Promise((resolve) => (resume = resolve)), resume };
  }
  // A caller that has stopped reading never hears that its session is over.
  const stalled = setTimeout(client.close, (IDLE_MINUTES + 1) * 60_000).unref();
  async function inward(): Promise<void> {
    for await (const frame of client.frames) {
      stalled.refresh();
      if (frame.channel !== CHANNEL.pause) await session.send(frame);
      else if (frame.data[0]) paused ??= pause();
      else paused = void paused?.resume();
    }
  }
  async function outward(): Promise<void> {
    for await (const frame of session.frames) {
      stalled.refresh();
      await abandonable(paused?.until.then(() => client.send(frame)) ?? client.send(frame), signal);
    }
  }
  inward().then(session.close, session.close);
  try {
    await outward();
    client.end();
    signal.addEventListener("abort", client.close);
  } catch (error) {
    endWithError(client, explain(lifetime.aborted ? serverStopping() : error));
  } finally {
    clearTimeout(stalled);
    session.close();
  }
}
