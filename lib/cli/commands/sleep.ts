import type { Command } from "commander";
import { actOnSelection, addSelectionFlags, isSelection, requireName, type SelectionFlags } from "@/lib/cli/bulk";
import { examples, filled } from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { linkOf } from "@/lib/cli/addresses";
import { runAndPrint } from "@/lib/cli/operation";
import { printProblems, printWarnings } from "@/lib/cli/print/problem";
import { printResult } from "@/lib/cli/print/result";
import { blocks, indent, type Style } from "@/lib/cli/print/style";
import type { Result } from "@/lib/model/request";

interface Flags extends SelectionFlags {
  reason?: string;
  wait?: boolean;
}

function conclusion(type: "sleep" | "wake", result: Result, style: Style): string[] {
  const { environment: name, status, url, operation } = result;
  const good = (text: string): string => `${style.green("✓")} ${style.bold(text)}`;
  const statusCommand = `offshoot status ${name}`;
  if (operation.outcome === "failed")
    return [
      style.red(`${name} ${type === "sleep" ? "is not wholly asleep" : "is not ready"}.`),
      ...indent([statusCommand]),
    ];
  if (type === "sleep") return [good(`${name} is asleep`), ...indent([`offshoot wake ${name}`])];
  const link = linkOf(name, url);
  const next = [...(link ? [style.underline(link)] : []), ...(status === "ready" ? [] : [statusCommand])];
  return [good(`${name} is ${status === "ready" ? "awake" : "waking"}`), ...indent(next)];
}

function switching(program: Command, invocation: Invocation, type: "sleep" | "wake"): Command {
  return program
    .command(type)
    .argument("[name]", "the environment (the current Git branch's)", filled)
    .option("--reason <text>", "why, for its history", filled)
    .action(async (given: string | undefined, flags: Flags) => {
      const { reason, wait = true } = flags;
      if (reason && reason.length > 200) throw usageError("The reason is too long.", "Use up to 200 characters.");
      if (isSelection(flags, given)) return actOnSelection(invocation, { type: "sleep", reason }, flags);
      const name = await requireName(invocation, given, flags);
      const offshoot = await invocation.connect();
      const result = await runAndPrint(invocation, offshoot, { type, name, request: { reason } }, { wait });
      invocation.terminal.answer(result, (shown, style) =>
        shown.operation.outcome === "superseded"
          ? printResult(shown, style)
          : blocks(
              printWarnings(shown.warnings, style),
              printProblems(shown.problems, style),
              conclusion(type, shown, style),
            ),
      );
    });
}

export function addSleep(program: Command, invocation: Invocation): void {
  const command = switching(program, invocation, "sleep").description(
    "Stop an environment's workloads, and keep its data",
  );
  examples(
    addSelectionFlags(command),
    'offshoot sleep review-1 --reason "Back on Monday"',
    "offshoot sleep --older-than 3d --dry-run",
  );
}

export function addWake(program: Command, invocation: Invocation): void {
  const command = switching(program, invocation, "wake")
    .description("Start what was running before the sleep")
    .option("--no-wait", "return before it is ready");
  examples(command, "offshoot wake review-1");
}
