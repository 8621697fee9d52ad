import { isOffshootError, toOffshootError, type OffshootError } from "@/lib/model/error";
import { objectLabel } from "@/lib/model/names";
import { awaitsConsent, type Plan } from "@/lib/model/plan";
import type { Problem } from "@/lib/model/problem";
import type { Command, Result } from "@/lib/model/request";
import type { Offshoot, Progress } from "@/lib/model/service";
import { enumerate } from "@/lib/model/text";
import { exitCodes, type Invocation, interruptedError } from "./invocation";
import { serverAddress } from "./addresses";
import { checkDotenv, writeOutputs } from "./pipeline/outputs";
import { planMarkdown, resultMarkdown } from "./print/markdown";
import { printChanges, printPlan, printVerdict, type Detail } from "./print/plan";
import { distinct } from "./print/problem";
import { printResult, succeeded } from "./print/result";
import { blocks } from "./print/style";
import { ProgressView } from "./progress";
import type { Printer } from "./terminal";

export type Deploy = Extract<Command, { type: "deploy" | "redeploy" }>;
type Stage = "planning" | "writing" | "following";

/** Builds the error that says what state an interruption left. */
function interrupted(command: Command, name: string | undefined, stage: Stage): OffshootError {
  const statusCommand = name === undefined ? "`offshoot list`" : `\`offshoot status ${name}\``;
  const again = `Run the same command again to finish. ${statusCommand} shows where it stands.`;
  const left: Record<Stage, [string, string]> = {
    planning: ["Nothing was changed.", "Run the same command again when you want it."],
    writing:
      command.type === "test"
        ? [`The tests of ${name} were stopped.`, `Run them again with \`offshoot test ${name}\`.`]
        : command.type === "run"
          ? [`The run of ${command.request.workload} was stopped.`, "What it had done stays."]
          : [`${name} may be partly ${command.type === "teardown" ? "deleted" : "applied"}.`, again],
    following:
      command.type === "teardown"
        ? [`The cluster goes on deleting ${name}.`, `${statusCommand} shows when it is gone.`]
        : [`Everything is applied, and ${name} goes on rolling out.`, `${statusCommand} shows how it ends.`],
  };
  const [message, fix] = serverAddress()
    ? ["The server carries on with what it has begun.", `${statusCommand} shows how it ends.`]
    : left[stage];
  return interruptedError(message, fix);
}

/** Runs one operation, and shows its progress. `print` shows its plan, unless the user has just seen it. */
export async function runAndPrint(
  invocation: Invocation,
  offshoot: Offshoot,
  command: Command,
  how: { wait: boolean; print?: Printer<Plan>; prefix?: string },
): Promise<Result> {
  const { terminal, signal } = invocation;
  const view = new ProgressView(terminal, how.prefix);
  const seen: { stage: Stage; plan?: Plan; warnings: Problem[] } = { stage: "planning", warnings: [] };
  const begin = (): void => {
    if (seen.stage !== "planning") return;
    seen.stage = "writing";
    invocation.started.add(command);
    const { print } = how;
    if (print && seen.plan) terminal.show(seen.plan, (plan, style) => ["", ...print(plan, style), ""]);
  };
  const onProgress = (progress: Progress): void => {
    if (progress.type === "plan") seen.plan = progress.plan;
    if (progress.type === "rollout") seen.warnings = progress.state.warnings;
    if (progress.type === "step" && progress.step.name !== "fetch" && progress.step.name !== "plan") {
      begin();
      if (progress.step.name === "follow") seen.stage = "following";
    }
    view.update(progress);
  };
  try {
    const result = await offshoot.run(command, { wait: how.wait ? "ready" : "applied", onProgress, signal });
    seen.plan ??= result;
    begin();
    if (!succeeded(result)) {
      signal.throwIfAborted();
      invocation.exitUnsuccessfully();
    }
    return { ...result, warnings: distinct([...result.warnings, ...seen.warnings]) };
  } catch (error) {
    if (!signal.aborted) {
      const failure = toOffshootError(error);
      // The first write itself can be turned down, after its step was announced. Only a lost connection leaves doubt.
      if (seen.stage === "writing" && failure.class !== "unavailable" && failure.class !== "internal")
        invocation.started.delete(command);
      throw failure;
    }
    if (serverAddress()) invocation.started.add(command);
    const name = seen.plan?.environment ?? (command.type === "deploy" ? command.request.name : command.name);
    throw interrupted(command, name, seen.stage);
  } finally {
    view.stop();
  }
}

/** Shows a plan as the command's result. */
export function preview(invocation: Invocation, plan: Plan, detail: Detail): void {
  invocation.terminal.answer(
    plan,
    (shown, style) => blocks(printPlan(shown, style, detail), printVerdict(shown, style)),
    (shown) => planMarkdown(shown, detail.title),
  );
  if (plan.blockers.length > 0) invocation.exitCode = exitCodes.refused;
}

/** Asks, and gives the command that does exactly this plan. A yes also gives the consents that the plan lacks. */
export async function confirmed(
  invocation: Invocation,
  command: Deploy,
  plan: Plan,
  detail: Detail & { question?: string },
): Promise<Deploy> {
  const waiting = plan.changes.filter(awaitsConsent);
  const acts = waiting.map((change) => `${change.action} ${objectLabel(change)}`);
  const question = detail.question ?? "Apply these changes";
  invocation.terminal.note(plan, (shown, style) => ["", ...printPlan(shown, style, detail), ""]);
  await invocation.confirm(`${question}${acts.length > 0 ? `, and ${enumerate(acts)}` : ""}?`);
  const options = { ...command.request?.options, consents: waiting.map(objectLabel) };
  return { ...command, request: { ...command.request, options, digest: plan.digest } };
}

/** Deploys, asks for a missing consent if someone is there, and prints how it ended. */
export async function deploy(
  invocation: Invocation,
  offshoot: Offshoot,
  command: Deploy,
  how: Detail & { wait: boolean; previewed?: boolean; dotenv?: string },
): Promise<void> {
  const { terminal } = invocation;
  const { wait, dotenv } = how;
  await checkDotenv(dotenv);
  const print: Printer<Plan> | undefined = how.previewed ? undefined : (plan, style) => printChanges(plan, style, how);
  const result = await runAndPrint(invocation, offshoot, command, { wait, print }).catch(async (error: unknown) => {
    if (!isOffshootError(error) || error.code !== "consent-needed" || !error.plan || !terminal.interactive) throw error;
    return runAndPrint(invocation, offshoot, await confirmed(invocation, command, error.plan, how), { wait });
  });
  await writeOutputs(invocation, result, dotenv);
  terminal.answer(result, (shown, style) => ["", ...printResult(shown, style)], resultMarkdown);
}
