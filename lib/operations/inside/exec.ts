import { openExec } from "@/lib/kube/exec";
import { CHANNEL, END_OF_INPUT, resizeFrame, type Channels, type Frame } from "@/lib/model/channels";
import { refuse } from "@/lib/model/error";
import type { ExecQuery } from "@/lib/model/inside";
import { enumerate } from "@/lib/model/text";
import type { Context } from "@/lib/operations/context";
import { containersIn } from "@/lib/rollout/container";
import type { Pod } from "@/lib/rollout/shapes";
import { openPodSession } from "./session";
import { findPodTarget, requirePod } from "./target";

/** The runtime sets TERM only for some images, and bash is the better shell where there is one. */
const SHELL = ["sh", "-c", 'export TERM="${TERM:-xterm}"; command -v bash >/dev/null && exec bash; exec sh'];

function runningContainer(environment: string, pod: Pod, wanted: string | undefined): string {
  const all = containersIn(pod);
  const usual = pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  const found =
    all.find(({ name }) => name === (wanted ?? usual)) ??
    (wanted ? undefined : all.find(({ role }) => role === "main"));
  if (!found) {
    const message = `The pod ${pod.metadata.name} has no container ${JSON.stringify(wanted)}.`;
    refuse(
      "not-found",
      "no-such-container",
      message,
      `Choose among ${enumerate(
        all.map(({ name }) => name),
        12,
      )}.`,
    );
  }
  const { running, waiting, terminated } = found.status.state ?? {};
  if (running) return found.name;
  const reason = (waiting ?? terminated)?.reason;
  const message = `The container ${found.name} of ${pod.metadata.name} is not running${reason ? ` (${reason})` : ""}.`;
  return refuse("conflict", "container-not-running", message, `See why with \`offshoot status ${environment}\`.`);
}

/** Runs a command in one of an environment's own containers. Activity gets neither the command nor its input. */
export function exec(caller: Context, name: string, query: ExecQuery): Promise<Channels> {
  const { workload, command = SHELL, stdin, tty, columns, rows } = query;
  return openPodSession(caller, "exec", name, async (context, record) => {
    const found = requirePod(record, await findPodTarget(context, record, workload, "workload"));
    const container = runningContainer(name, found, query.container);
    const { namespace = "", name: pod } = found.metadata;
    const channels = await openExec(context.cluster, { namespace, pod, container, command }, { stdin, tty });
    if (tty && columns && rows) await channels.send(resizeFrame(columns, rows));

    async function send(frame: Frame): Promise<void> {
      const { channel } = frame;
      if (channel === CHANNEL.stdin ? stdin : channel === CHANNEL.resize && tty) await channels.send(frame);
      else if (channel === CHANNEL.close && stdin && !tty) await channels.send(END_OF_INPUT);
    }
    return { channels: { ...channels, send }, detail: `Container ${container} of ${pod}` };
  });
}
