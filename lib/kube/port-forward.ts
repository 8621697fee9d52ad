import type { Duplex } from "node:stream";
import type { Channels } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";
import { sendInput, written } from "@/lib/network/attach";
import { webSocketDialer } from "@/lib/network/websocket";
import type { Cluster } from "./cluster";

export interface PodPort {
  namespace: string;
  pod: string;
  port: number;
}

const [DATA, ERROR] = [0, 1];
/** The kubelet cannot be told that a client has finished sending, so the connection is closed after this much silence. */
const LINGER_MS = { answered: 1000, unanswered: 30_000 };

/** One connection to a port of a pod's loopback. */
export async function openPodPort(cluster: Cluster, { namespace, pod: name, port }: PodPort): Promise<Channels> {
  const path = await cluster.path({ apiVersion: "v1", kind: "Pod", namespace, name }, "portforward");
  return cluster.upgrade({ path, query: { ports: port } }, webSocketDialer("v4.channel.k8s.io"));
}

/** Passes bytes both ways until the pod's side has closed. */
export async function joinPodPort(channels: Channels, client: Duplex, { pod, port }: PodPort): Promise<void> {
  let state: "answered" | "unanswered" | "writing" = "unanswered";
  let timer: NodeJS.Timeout | undefined;
  let hasEnded = false;
  function become(next: typeof state): void {
    clearTimeout(timer);
    state = next;
    if (hasEnded && next !== "writing") timer = setTimeout(channels.close, LINGER_MS[next]).unref();
  }
  async function* input(): AsyncGenerator<Buffer> {
    for await (const chunk of client.iterator({ destroyOnReturn: false })) {
      if (state === "answered") become("unanswered");
      yield chunk;
    }
  }
  client.once("close", channels.close);
  sendInput(channels, input()).then(() => {
    hasEnded = true;
    become(state);
  }, channels.close);

  // The first message on each channel only repeats the port.
  const greeted = new Set<number>();
  try {
    for await (const { channel, data } of channels.frames) {
      if (!greeted.has(channel)) greeted.add(channel);
      else if (channel === DATA) {
        become("writing");
        await written(client, data);
        become("answered");
      } else if (channel === ERROR) {
        // The runtime's account is long, and has the system's reason somewhere among its ids.
        const account = Buffer.from(data).toString().trim();
        const reason = /connection (refused|reset by peer)/i.exec(account)?.[0] ?? account.split(": ").at(-1);
        const fix = "Check that the app listens there, on 127.0.0.1 or on all addresses.";
        refuse("unavailable", "port-failed", `The connection to port ${port} of ${pod} failed: ${reason}.`, fix);
      }
    }
    client.end();
  } finally {
    clearTimeout(timer);
    channels.close();
  }
}
