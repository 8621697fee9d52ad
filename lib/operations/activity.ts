import { randomBytes } from "node:crypto";
import type { ActivityEntry } from "@/lib/model/activity";
import { timestamp } from "@/lib/model/service";
import type { Context } from "./context";

type Subject = { name: string | null; project: string | null; branch: string | null };
export type ActivityDetails = Pick<ActivityEntry, "action" | "reason" | "detail"> &
  Partial<Pick<ActivityEntry, "outcome">>;

/**
 * For what is not an operation in a record; the store writes those down by itself. It returns at once, and never
 * throws. `subject` is a record, a row of the list, a project with no name, or null for the whole installation.
 */
export function recordActivity(
  { store, clock, actor }: Pick<Context, "store" | "clock" | "actor">,
  subject: Subject | null,
  details: ActivityDetails,
): void {
  store.addActivity({
    id: randomBytes(8).toString("hex"),
    time: timestamp(clock),
    actor: actor.name,
    environment: subject?.name ?? null,
    project: subject?.project ?? null,
    branch: subject?.branch ?? null,
    ...details,
    outcome: details.outcome ?? "done",
  });
}
