import { CHANNEL, jsonOf, type Channels, type Frame } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";
import { webSocketDialer } from "@/lib/network/websocket";
import type { Cluster } from "./cluster";
import { openSpdyCommand } from "./spdy";
import type { KubeRequest } from "./transport";

/** Input of this size always fits into the command's pipe, and output into the sockets on its way. */
const BUFFERED_BYTES = 64 * 1024;
const EXIT_CODE_MS = 5000;

/** In an image with no shell to read the input that a command leaves, containerd may end the outputs and say no more. */
function endingWhenStuck(channels: Channels): Channels {
  let [sent, openOutputs, isStuck] = [0, 2, false];
  let timer: NodeJS.Timeout | undefined;
  function watch(): void {
    clearTimeout(timer);
    if (openOutputs > 0 || sent <= BUFFERED_BYTES) return;
    timer = setTimeout(() => {
      isStuck = true;
      channels.close();
    }, EXIT_CODE_MS).unref();
  }
  async function* frames(): AsyncGenerator<Frame> {
    for await (const frame of channels.frames) {
      if (frame.channel !== CHANNEL.close) yield frame;
      else if (frame.data[0] === CHANNEL.stdout || frame.data[0] === CHANNEL.stderr) openOutputs--;
      watch();
    }
    if (!isStuck) return;
    const message =
      "The command ended without reading all its input, and the container runtime then gives no exit code.";
    refuse("conflict", "input-unread", message, "Its output is whole. Send it only the input that it reads.");
  }
  async function send(frame: Frame): Promise<void> {
    sent += frame.data.length;
    watch();
    await channels.send(frame);
  }
  return { ...channels, frames: frames(), send };
}

function distrustingSuccess(channels: Channels): Channels {
  async function* frames(): AsyncGenerator<Frame> {
    let received = 0;
    for await (const frame of channels.frames) {
      const isStatus = frame.channel === CHANNEL.status && frame.data.length > 0;
      if (isStatus && received > BUFFERED_BYTES && jsonOf<{ status?: string }>(frame).status === "Success") {
        const message = "The output may lack its end: without SPDY, the API server reports success either way.";
        const fix = "Leave out -i for a large output, or have the proxy in front of the API server pass SPDY on.";
        refuse("unavailable", "output-unconfirmed", message, fix);
      }
      received += frame.data.length;
      yield frame;
    }
  }
  return { ...channels, frames: frames() };
}

/**
 * Starts a command whose input has an end. Of the WebSocket protocols only version 5 can say so. But the API server
 * translates that one, and pings the runtime every 5 s, which resets a connection that still has output for a slow
 * reader. It then takes the missing status for success. So version 5 is only for proxies that do not pass SPDY on.
 */
export function openPipedExec(cluster: Cluster, request: KubeRequest): Promise<Channels> {
  // No command has started before the upgrade, so a second try is safe.
  return cluster
    .upgrade(request, openSpdyCommand)
    .then(endingWhenStuck, () =>
      cluster.upgrade(request, webSocketDialer("v5.channel.k8s.io")).then(distrustingSuccess),
    );
}
