import type { Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import { checkRecord } from "@/lib/operations/runner/guard";
import { Speculation } from "@/lib/operations/runner/speculation";
import { nameOf } from "@/lib/operations/target";
import { afterTeardown } from "@/lib/operations/teardown/settle";
import { draftDeploy } from "./plan";

/** `instead` gives the plan of a request that is no ordinary deploy. */
export async function planDeploy(
  context: Context,
  request: DeployRequest,
  instead?: (context: Context, request: DeployRequest) => Promise<Plan | undefined>,
): Promise<Plan> {
  const name = nameOf(context, request);
  async function preview(reading: Context): Promise<Plan> {
    if (context.preconditions) checkRecord(context, name, await reading.store.read(name));
    return (await instead?.(reading, request)) ?? (await draftDeploy(reading, request, { note: () => undefined })).plan;
  }
  const plan = (): Promise<Plan> => new Speculation(context, name, preview).confirm(context);
  return afterTeardown(context, name, 0, plan);
}
