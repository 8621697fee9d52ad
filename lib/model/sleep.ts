import { z } from "zod";

/** Who put an environment to sleep. A schedule wakes only what it put to sleep itself. */
export const SleepCause = z.enum(["person", "unused", "schedule", "expiry"]);
export type SleepCause = z.infer<typeof SleepCause>;

export const Asleep = z.object({ since: z.string(), cause: SleepCause, by: z.string() });
export type Asleep = z.infer<typeof Asleep>;

export function describeSleep({ cause, by }: Asleep): string {
  const endings: Record<SleepCause, string> = {
    person: `by ${by}`,
    unused: "because nobody used it",
    schedule: "on the project's schedule",
    expiry: "because it has expired",
  };
  return `Put to sleep ${endings[cause]}`;
}

export const Visit = z.object({
  asleep: z.boolean().describe("It has to be woken before it can be used"),
});
export type Visit = z.infer<typeof Visit>;
