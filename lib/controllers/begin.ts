import type { Context } from "@/lib/operations/context";
import { begin } from "@/lib/operations/begin";
import type { Started } from "@/lib/operations/runner/started";
import { originOf } from "@/lib/model/names";
import type { Command } from "@/lib/model/request";
import { beginUnmanagedTeardown } from "@/lib/unmanaged/teardown";

/** As `begin`, and also for an environment that has no record. */
export function beginAny(context: Context, command: Command): Promise<Started> {
  return command.type === "teardown" && originOf(command.name) !== "managed"
    ? beginUnmanagedTeardown(context, command.name, command.request)
    : begin(context, command);
}
