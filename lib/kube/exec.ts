import { CHANNEL, jsonFrame, jsonOf, type Channels, type Frame } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";
import { abandonable } from "@/lib/model/waiting";
import { attach, type CommandStreams } from "@/lib/network/attach";
import { webSocketDialer } from "@/lib/network/websocket";
import type { Cluster } from "./cluster";
import type { ApiStatus } from "./errors";
import { openPipedExec } from "./piped-exec";
import { wrapInShell } from "./shell-wrapper";

export interface PodCommand {
  namespace: string;
  pod: string;
  container?: string;
  command: readonly string[];
}

/** Container runtimes give this failure no code, only these words. */
const NOT_IN_IMAGE = /executable file .*not found|no such file or directory/i;

function exitCodeOf(status: Partial<ApiStatus> & { status?: string }, { pod, container, command }: PodCommand): number {
  if (status.status === "Success") return 0;
  const code = status.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (code) return Number(code);
  const [program = ""] = command;
  const where = container ? `the container ${container}` : `the pod ${pod}`;
  if (!NOT_IN_IMAGE.test(status.message ?? "")) {
    const message = `The command failed in ${where}: ${status.message}`;
    refuse("unavailable", "exec-failed", message, "Check that the pod still runs, and try again.");
  }
  if (/(^|\/)sh$/.test(program)) {
    const fix = "Run a program that the image has, or build it on a base image with a shell.";
    refuse("invalid", "no-shell", `The image of ${where} has no shell.`, fix);
  }
  const fix = "Check the name, or give its full path. For pipes and variables, use sh -c '…'.";
  return refuse("invalid", "no-such-command", `The image of ${where} has no program ${JSON.stringify(program)}.`, fix);
}

/** Whether the image has a shell, and that has the program. What else is wrong shows when the command is started. */
async function shellFinds(cluster: Cluster, target: PodCommand): Promise<boolean> {
  const [program = ""] = target.command;
  if (program === "sh") return true;
  const command = ["sh", "-c", 'command -v "$0"', program];
  return (await execInPod(cluster, { ...target, command }, {}).catch(() => undefined)) === 0;
}

/** Starts a command. Its last frame is `{exitCode}` on the status channel. The cluster's signal closes it. */
export async function openExec(
  cluster: Cluster,
  target: PodCommand,
  { stdin = false, tty = false }: { stdin?: boolean; tty?: boolean },
): Promise<Channels> {
  const { namespace, pod: name, container, command } = target;
  const path = await cluster.path({ apiVersion: "v1", kind: "Pod", namespace, name }, "exec");
  const isPiped = stdin && !tty;
  const wrapped = isPiped && (await shellFinds(cluster, target)) ? wrapInShell(command) : undefined;
  const query = { container, command: wrapped?.command ?? command, stdin, tty, stdout: true, stderr: !tty };
  // The runtime's own status comes after all output, so a connection that was cut never passes for a success.
  const opened = await (isPiped
    ? openPipedExec(cluster, { path, query })
    : cluster.upgrade({ path, query }, webSocketDialer("v4.channel.k8s.io")));
  const channels = wrapped?.unwrap(opened) ?? opened;

  async function* frames(): AsyncGenerator<Frame> {
    for await (const frame of channels.frames) {
      if (frame.data.length === 0) continue;
      if (frame.channel !== CHANNEL.status) yield frame;
      else return yield jsonFrame(CHANNEL.status, { exitCode: exitCodeOf(jsonOf(frame), target) });
    }
    cluster.signal?.throwIfAborted();
  }
  return { ...channels, frames: frames() };
}

/** Runs a command to its end, and gives its exit code. `cluster.until(signal)` aborts it. */
export async function execInPod(cluster: Cluster, target: PodCommand, streams: CommandStreams): Promise<number> {
  const channels = await openExec(cluster, target, { stdin: streams.stdin !== undefined });
  return abandonable(attach(channels, streams), cluster.signal);
}
