import { whileVisible } from "./while-visible";

/** With the list's stream and one glance, this leaves one of a browser's six connections for everything else. */
const slots = ["offshoot-stream-1", "offshoot-stream-2", "offshoot-stream-3"];
const longestGlanceMilliseconds = 3000;
/** How long to keep reading, since a stream's first snapshot may come in several parts. */
const lingerMilliseconds = 150;
const pauseMilliseconds = 1500;

/** Reads until `signal` aborts, and calls `received` for each thing that arrives. */
type Read = (signal: AbortSignal, received: () => void) => unknown;

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve)));
}

async function glance(read: Read, visible: AbortSignal): Promise<void> {
  const enough = new AbortController();
  const signal = AbortSignal.any([visible, enough.signal, AbortSignal.timeout(longestGlanceMilliseconds)]);
  read(signal, () => setTimeout(() => enough.abort(), lingerMilliseconds));
  await aborted(signal);
}

async function readInTurn(read: Read, signal: AbortSignal): Promise<void> {
  async function stay(lock: Lock | null): Promise<void> {
    if (!lock) return;
    read(signal, () => undefined);
    await aborted(signal);
  }
  while (!signal.aborted) {
    for (const slot of slots) if (!signal.aborted) await navigator.locks.request(slot, { ifAvailable: true }, stay);
    await navigator.locks.request("offshoot-glance", { signal }, () => glance(read, signal));
    await new Promise((resolve) => setTimeout(resolve, pauseMilliseconds));
  }
}

/**
 * Keeps a stream of this tab's own open while it is on screen, and returns what stops it. If many windows are, the
 * first few keep theirs, and the others take turns to look, which works because each stream starts with a snapshot.
 */
export function ownStream(read: Read): () => void {
  return whileVisible((signal) =>
    // Locks exist only over https and on localhost, and not where storage is blocked.
    readInTurn(read, signal).catch(() => signal.aborted || read(signal, () => undefined)),
  );
}
