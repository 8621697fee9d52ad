import { planClone } from "@/lib/operations/clone/clone";
import type { Context } from "@/lib/operations/context";
import { beginDeploy } from "@/lib/operations/deploy/deploy";
import { beginRun } from "@/lib/operations/jobs/run";
import { permitCommand } from "@/lib/operations/permit";
import { beginSleep } from "@/lib/operations/sleep/sleep";
import { beginWake } from "@/lib/operations/sleep/wake";
import { beginTeardown } from "@/lib/operations/teardown/teardown";
import { thenDueTests } from "@/lib/operations/tests/after-deploy";
import { beginTest } from "@/lib/operations/tests/test";
import type { Command, Result, Wait } from "@/lib/model/request";
import type { Guard } from "./runner/guard";
import { requestIdOf } from "./runner/replay";
import type { Started } from "./runner/started";

function askedGuard(command: Command): Guard | undefined {
  if (command.type === "sleep" || command.type === "wake" || command.type === "test") return undefined;
  if (command.type === "run") return undefined;
  if (command.type === "teardown") return command.request?.unlessHeld ? {} : undefined;
  return command.request?.options?.unlessHeld ? { push: true } : undefined;
}

/** Rejects only on a refusal, and then nothing was changed. */
export async function begin(caller: Context, command: Command): Promise<Started> {
  const permit = (locked: Context): Promise<void> => permitCommand(locked, command);
  const requestId = await requestIdOf(caller, command);
  const { preconditions } = command.request ?? {};
  const context = { ...caller, permit, requestId, preconditions, guard: caller.guard ?? askedGuard(command) };
  switch (command.type) {
    case "deploy":
      return thenDueTests(caller, await beginDeploy(context, command.request, planClone));
    case "redeploy": {
      const { options, digest } = command.request ?? {};
      const request = { name: command.name, digest, options: { ...options, redeploy: true } };
      return thenDueTests(caller, await beginDeploy(context, request, planClone));
    }
    case "sleep":
      return beginSleep(context, command.name, command.request, command.cause);
    case "wake":
      return beginWake(context, command.name, command.request, command.scheduled);
    case "run":
      return beginRun(context, command.name, command.request);
    case "test":
      return beginTest(context, command.name);
    case "teardown":
      return beginTeardown(context, command.name, command.request);
  }
}

export async function run(context: Context, command: Command, wait: Wait): Promise<Result> {
  return (await begin(context, command)).until(wait);
}
