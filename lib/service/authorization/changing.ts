import type { Context } from "@/lib/operations/context";
import { actorMay, demandOn, EVERYWHERE, permitCommand, permitDeploy, storedRecord } from "@/lib/operations/permit";
import { standingHold } from "@/lib/model/held";
import { originOf } from "@/lib/model/names";
import type { Command } from "@/lib/model/request";
import { onEnvironment, permit, type Rules } from "./rule";

/** This comes before the Lease is taken, so that nobody can hold up what they may not touch. `begin` asks again under it. */
function permitAny(context: Context, command: Command): Promise<void> {
  const hasNoRecord = command.type === "teardown" && originOf(command.name) !== "managed";
  return hasNoRecord ? permit(context, "cleanUp", command.name) : permitCommand(context, command);
}

export const changingRules = {
  async plan({ context, inner }, request, signal) {
    await permitDeploy(context, request, true);
    return inner.plan(request, signal);
  },
  async start({ context, inner }, command) {
    await permitAny(context, command);
    return inner.start(command);
  },
  async run({ context, inner }, command, options) {
    await permitAny(context, command);
    return inner.run(command, options);
  },
  restart: onEnvironment("restart", "restart"),
  visit: onEnvironment("visit", "wake"),
  extend: onEnvironment("extend", "keep"),
  async hold({ context, inner }, name, request) {
    await permit(context, request.pin ? "pin" : "keep", name);
    return inner.hold(name, request);
  },
  async release({ context, inner }, name, request) {
    const { actor, clock } = context;
    if (request?.pin) await permit(context, "pin", name);
    else if (!actorMay(actor, "release", EVERYWHERE)) {
      const record = await storedRecord(context, name);
      const hold = record && "intent" in record ? standingHold(record, clock.now()) : undefined;
      demandOn(actor, hold && hold.by !== actor.name ? "release" : "keep", name, record);
    }
    return inner.release(name, request);
  },
} satisfies Partial<Rules>;
