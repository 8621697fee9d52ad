import { toOffshootError } from "@/lib/model/error";
import type { StreamEvent } from "@/lib/model/stream";
import { offshoot } from "./client";
import { whileVisible } from "./while-visible";

/** The client reconnects by itself, so a stream ends only when the server refuses it. */
export type Message = StreamEvent | { type: "refused"; signedOut: boolean; message: string; fix: string };

const name = "offshoot-events";

export async function readEventStream(
  environment: string | undefined,
  onMessage: (message: Message) => void,
  signal: AbortSignal,
): Promise<void> {
  try {
    for await (const event of offshoot.events(environment, signal)) if (!signal.aborted) onMessage(event);
  } catch (error) {
    const { class: kind, code, message, fix } = toOffshootError(error);
    // The caller's last role has been taken away, and the server has a page for that.
    if (code === "not-allowed") return location.reload();
    if (!signal.aborted) onMessage({ type: "refused", signedOut: kind === "unauthenticated", message, fix });
  }
}

/**
 * The list's events, from one connection for all of a browser's tabs, so that hidden ones keep their titles current.
 * The tab that was last brought up holds it, since a browser may freeze the others. Returns what stops listening.
 */
export function listenToEvents(onMessage: (message: Message) => void): () => void {
  // Locks exist only over https and on localhost.
  if (!navigator.locks) return whileVisible((signal) => readEventStream(undefined, onMessage, signal));

  const channel = new BroadcastChannel(name);
  channel.onmessage = ({ data }: MessageEvent<Message>) => onMessage(data);
  const share = (message: Message): void => {
    channel.postMessage(message);
    onMessage(message);
  };

  let turn = new AbortController();
  let leading = false;
  function ask(steal: boolean): void {
    turn.abort();
    leading = false;
    const mine = (turn = new AbortController());
    const lead = (): Promise<void> => {
      if (!mine.signal.aborted) leading = true;
      return readEventStream(undefined, share, mine.signal);
    };
    navigator.locks.request(name, steal ? { steal } : { signal: mine.signal }, lead).catch((error: Error) => {
      if (mine.signal.aborted) return;
      // Another tab has taken over, so wait for it to close. Any other error means that storage is blocked.
      if (error.name === "AbortError") ask(false);
      else void lead();
    });
  }

  ask(true);
  const stop = whileVisible(() => leading || ask(true));
  return () => {
    stop();
    turn.abort();
    channel.close();
  };
}
