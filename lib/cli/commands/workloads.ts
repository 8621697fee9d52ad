import type { Command } from "commander";
import type { JsonOutputs } from "@/lib/cli/documents";
import { environmentCommand, examples, filled, wholeNumber } from "@/lib/cli/flags";
import { exitCodes, type Invocation, usageError } from "@/lib/cli/invocation";
import { printLogLine } from "@/lib/cli/print/log";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import type { Offshoot } from "@/lib/model/service";
import type { LogLine, LogQuery } from "@/lib/model/stream";
import { chooseWorkload, hasWorkloadKind } from "@/lib/model/workload-name";

async function findWorkload(offshoot: Offshoot, environment: string, text: string): Promise<ObjectRef> {
  const { workloads, objects } = await offshoot.status(environment);
  const running = workloads.filter(({ kind }) => kind !== "PersistentVolumeClaim");
  const all = [...running, ...objects.filter(({ kind }) => kind === "CronJob")];
  const { apiVersion, kind, namespace, name } = chooseWorkload(environment, all, text);
  return { apiVersion, kind, namespace, name };
}

type LogFlags = Omit<LogQuery, "workload"> & { timestamps?: boolean; prefix: boolean };

export function addLogs(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "logs", ([first]) => first === undefined || hasWorkloadKind(first))
    .description("Print the logs of an environment's pods")
    .argument("[workload]", "only this workload, such as web or Deployment/web", filled)
    .option("--pod <pod>", "only this pod", filled)
    .option("-c, --container <container>", "only this container", filled)
    .option("-f, --follow", "keep printing new lines")
    .option("-p, --previous", "the run before the last restart")
    .option("--tail <lines>", "how many of each container's last lines", wholeNumber(0, 100_000))
    .option("--timestamps", "put each line's time in front")
    .option("--no-prefix", "leave out the pod's and container's names")
    .action(async (name: string, wanted: string | undefined, { timestamps = false, prefix, ...query }: LogFlags) => {
      const { terminal } = invocation;
      if (terminal.json && query.follow)
        throw usageError(
          "A log that is followed never ends, so it cannot be one JSON document.",
          "Leave out --follow or -o json.",
        );
      const offshoot = await invocation.connect();
      const workload = wanted === undefined ? undefined : objectLabel(await findWorkload(offshoot, name, wanted));
      const signal = AbortSignal.any([invocation.signal, terminal.closed]);
      const items: LogLine[][] = [];
      try {
        for await (const batch of offshoot.logs(name, { ...query, workload }, signal)) {
          if (terminal.json) {
            items.push(batch);
            continue;
          }
          for (const notice of batch.filter((line) => line.notice))
            terminal.note(notice, (line, style) => [
              style.dim(printLogLine(line, style, { prefix: true, timestamps })),
            ]);
          const lines = batch.filter((line) => !line.notice);
          await terminal.stream(lines.map((line) => printLogLine(line, terminal.style, { prefix, timestamps })));
        }
      } catch (error) {
        if (!signal.aborted) throw error;
      }
      // A log that is cut off must not pass for a whole one. Ctrl-C is the usual end of --follow, so nothing is said.
      if (invocation.signal.aborted) invocation.exitCode = exitCodes.interrupted;
      terminal.document<JsonOutputs["logs"]>({ items: items.flat() });
    });
  examples(command, "offshoot logs review-1 --follow", "offshoot logs review-1 auth --previous --tail 50");
}

export function addRestart(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "restart")
    .description("Restart one workload's pods")
    .argument("<workload>", "such as web or Deployment/web", filled)
    .action(async (name: string, wanted: string) => {
      const offshoot = await invocation.connect();
      const workload = await findWorkload(offshoot, name, wanted);
      await offshoot.restart(name, workload);
      invocation.terminal.answer<JsonOutputs["restart"]>(
        { environment: name, restarted: workload },
        ({ environment, restarted }, style) => [
          `${style.green("✓")} ${objectLabel(restarted)} is restarting`,
          `  offshoot status ${environment}`,
        ],
      );
    });
  examples(command, "offshoot restart review-1 Deployment/web");
}
