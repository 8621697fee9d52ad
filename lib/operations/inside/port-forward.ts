import { PassThrough, type Duplex } from "node:stream";
import { unless } from "@/lib/kube/errors";
import { joinPodPort, openPodPort } from "@/lib/kube/port-forward";
import type { Channels, Frame } from "@/lib/model/channels";
import { refuse, toOffshootError } from "@/lib/model/error";
import type { PortForwardQuery } from "@/lib/model/inside";
import { enumerate } from "@/lib/model/text";
import { delay } from "@/lib/model/waiting";
import { Multiplexer } from "@/lib/network/multiplexer";
import type { Context } from "@/lib/operations/context";
import { refuseIfTornDown } from "@/lib/operations/records";
import { isReady } from "@/lib/rollout/container";
import { createdAt } from "@/lib/rollout/shapes";
import type { EnvironmentRecord } from "@/lib/store/record";
import { podPortOf } from "./ports";
import { enterableRecord, openPodSession } from "./session";
import { findPodTarget, requirePod, type PodTarget } from "./target";

const MOST_CONNECTIONS = 512;
/** How long a connection waits for the pod that a redeploy starts. */
const REPLACEMENT_MS = 30_000;
const RETRY_MS = 500;

/** Each connection looks its pod up anew, and those that come at once share the look-up. */
function lookUpOf(context: Context, record: EnvironmentRecord, text: string): () => Promise<PodTarget> {
  let pending: Promise<PodTarget> | undefined;
  async function lookUp(): Promise<PodTarget> {
    const deadline = context.clock.now() + REPLACEMENT_MS;
    for (;;) {
      const current = await enterableRecord(context, "portForward", record.name);
      if (current.id !== record.id) refuseIfTornDown({ ...record, intent: "deleted" });
      const target = await findPodTarget(context, current, text, "service");
      const { pod } = target;
      const now = context.clock.now();
      // A pod that has long been unready is what somebody wants to look into.
      const isUsable =
        pod && !pod.metadata.deletionTimestamp && (isReady(pod) || now - createdAt(pod) > REPLACEMENT_MS);
      if (isUsable || now >= deadline) return target;
      await delay(RETRY_MS, context.signal);
    }
  }
  return () => (pending ??= lookUp().finally(() => (pending = undefined)));
}

function forwarder(context: Context, record: EnvironmentRecord, { target, ports }: PortForwardQuery): Channels {
  const lookUp = lookUpOf(context, record, target);
  const output = new PassThrough({ objectMode: true }).on("error", () => undefined);
  let lastSent = Promise.resolve();
  const send = (frame: Frame): Promise<void> => (lastSent = new Promise((sent) => output.write(frame, () => sent())));

  async function connect(client: Duplex, wanted: string, isRetry = false): Promise<void> {
    if (!ports.includes(wanted))
      refuse("invalid", "no-such-port", "That port is not forwarded.", "List it in `ports`.");
    if (connections.size > MOST_CONNECTIONS)
      refuse("too-many", "too-many-connections", `${MOST_CONNECTIONS} connections are open.`, "Close some.");
    const found = await lookUp();
    if (client.destroyed) return;
    const pod = requirePod(record, found);
    const { namespace = "", name } = pod.metadata;
    const port = { namespace, pod: name, port: podPortOf(pod, found.service, wanted) };
    // The pod may have gone since the look-up.
    const channels = await openPodPort(context.cluster, port).catch(isRetry ? undefined : unless(404));
    return channels ? joinPodPort(channels, client, port) : connect(client, wanted, true);
  }
  const connections = new Multiplexer(send, (client, port) => {
    connect(client, port).catch((error: unknown) => {
      const { message, fix } = toOffshootError(error);
      client.destroy(new Error(`${message} ${fix}`));
    });
  });

  function close(): void {
    connections.close();
    output.destroy();
  }
  context.signal.addEventListener("abort", close);
  return {
    frames: output,
    async send(frame) {
      connections.receive(frame);
      // A caller that does not read its answers is not read either.
      if (output.writableLength > 4 * MOST_CONNECTIONS) await lastSent;
    },
    close,
  };
}

/** One session for any number of connections to some ports of an environment's own pods. */
export function portForward(caller: Context, name: string, query: PortForwardQuery): Promise<Channels> {
  return openPodSession(caller, "portForward", name, async (context, record) => {
    const target = await findPodTarget(context, record, query.target, "service");
    const pod = requirePod(record, target);
    for (const port of query.ports) podPortOf(pod, target.service, port);
    const detail = `${query.ports.length > 1 ? "Ports" : "Port"} ${enumerate(query.ports, 20)} of ${target.label}`;
    return { channels: forwarder(context, record, query), detail };
  });
}
