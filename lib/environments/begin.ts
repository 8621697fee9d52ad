import type { Command, Result, Wait } from "@/lib/model/request";
import type { Context } from "./context";
import { beginDeploy } from "./deploy";
import { beginSleep } from "./sleep";
import type { Started } from "./started";
import { beginTeardown } from "./teardown";
import { beginWake } from "./wake";

/** Rejects only on a refusal, and then nothing was changed. */
export function begin(context: Context, command: Command): Promise<Started> {
  switch (command.type) {
    case "deploy":
      return beginDeploy(context, command.request);
    case "redeploy": {
      const { options, digest } = command.request ?? {};
      return beginDeploy(context, { name: command.name, digest, options: { ...options, redeploy: true } });
    }
    case "sleep":
      return beginSleep(context, command.name, command.request, command.cause);
    case "wake":
      return beginWake(context, command.name, command.request, command.scheduled);
    case "teardown":
      return beginTeardown(context, command.name, command.request);
  }
}

export async function run(context: Context, command: Command, wait: Wait): Promise<Result> {
  return (await begin(context, command)).until(wait);
}
