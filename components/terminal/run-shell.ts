import type { Terminal } from "@xterm/xterm";
import { httpOffshoot } from "@/lib/client/http";
import { CHANNEL, jsonOf, resizeFrame } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";
import { dial } from "./dial";

export interface ShellTarget {
  environment: string;
  pod: string;
  container: string;
}

/** The server is paused while the terminal has this much still to draw. */
const BACKLOG_BYTES = 256 * 1024;
const PASTE_BYTES = 64 * 1024;

/** Joins a terminal to a shell in a container, and gives the shell's exit code. */
export async function runShell(terminal: Terminal, target: ShellTarget, signal: AbortSignal): Promise<number> {
  const { environment, pod, container } = target;
  const query = { workload: `pod/${pod}`, container, stdin: true, tty: true };
  const offshoot = httpOffshoot({ baseUrl: location.origin, dial });
  const channels = await offshoot.exec(environment, { ...query, columns: terminal.cols, rows: terminal.rows }, signal);
  function type(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += PASTE_BYTES)
      void channels.send({ channel: CHANNEL.stdin, data: bytes.subarray(at, at + PASTE_BYTES) });
  }
  terminal.onData((text) => type(new TextEncoder().encode(text)));
  terminal.onBinary((text) => type(Uint8Array.from(text, (character) => character.charCodeAt(0))));
  terminal.onResize(({ cols, rows }) => void channels.send(resizeFrame(cols, rows)));
  void channels.send(resizeFrame(terminal.cols, terminal.rows));

  let [backlog, isPaused] = [0, false];
  function addBacklog(bytes: number): void {
    backlog += bytes;
    if (isPaused ? backlog > 0 : backlog < BACKLOG_BYTES) return;
    isPaused = !isPaused;
    void channels.send({ channel: CHANNEL.pause, data: Uint8Array.of(Number(isPaused)) });
  }
  for await (const frame of channels.frames) {
    if (frame.channel === CHANNEL.status) return jsonOf<{ exitCode: number }>(frame).exitCode;
    addBacklog(frame.data.length);
    terminal.write(frame.data, () => addBacklog(-frame.data.length));
  }
  return refuse("unavailable", "connection-lost", "The connection to the shell was lost.", "Open it again.");
}
