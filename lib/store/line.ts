import type { Cluster } from "@/lib/kube/cluster";
import type { Transport } from "@/lib/kube/transport";
import { abandonable } from "@/lib/model/waiting";

interface Place {
  actor: string;
  left: Promise<void>;
}

/** For each connection and Lease, its holder and then those who wait. */
const lines = new WeakMap<Transport, Map<string, Set<Place>>>();

/**
 * Waits for all in this process who asked for a Lease before, and gives what lets the next one go. If each asked the
 * cluster by itself, an earlier deploy could come last and undo a later one.
 */
export async function waitInLine(
  { transport, signal }: Cluster,
  lease: string,
  actor: string,
  onWait: (holder: string) => void,
): Promise<() => void> {
  const all = lines.get(transport) ?? new Map<string, Set<Place>>();
  const line = all.get(lease) ?? new Set<Place>();
  const ahead = [...line];
  let passOn = (): void => undefined;
  const place = { actor, left: new Promise<void>((resolve) => (passOn = resolve)) };
  lines.set(transport, all.set(lease, line.add(place)));
  const leave = (): void => {
    if (line.delete(place) && line.size === 0) all.delete(lease);
    passOn();
  };
  if (!ahead[0]) return leave;
  try {
    onWait(ahead[0].actor);
    await abandonable(Promise.all(ahead.map(({ left }) => left)), signal);
    return leave;
  } catch (error) {
    leave();
    throw error;
  }
}
