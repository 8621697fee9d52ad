import type { z } from "zod";
import { durationSuchAs, reportIssue, section, textThat } from "./fields";
import { isSchedule, isTimeZone } from "./schedule";

const When = textThat(
  isSchedule,
  "a time that comes round",
  'Write "19:00", "Mon-Fri 19:00", or a cron expression of five fields such as "0 19 * * 1-5".',
);

/** The `sleep` of a project: when its environments sleep without being told to. */
export const SleepConfig = section({
  after: durationSuchAs("90m or 4h").optional().describe("How long after its last use, such as 4h."),
  at: When.optional().describe('A time such as "Mon-Fri 19:00", or a cron expression.'),
  wakeAt: When.optional().describe("When what the schedule put to sleep wakes."),
  timeZone: textThat(isTimeZone, "a time zone's name", "Write it like Europe/Berlin, or UTC.")
    .optional()
    .describe("Such as Europe/Berlin."),
}).superRefine(({ at, wakeAt, timeZone }, context) => {
  if (at !== undefined && timeZone === undefined)
    reportIssue(context, ["at"], "needs a time zone", { fix: "Add timeZone, such as Europe/Berlin or UTC." });
  if (wakeAt !== undefined && at === undefined)
    reportIssue(context, ["wakeAt"], "wakes only what the schedule put to sleep", { fix: "Add `at`, or remove it." });
  if (wakeAt !== undefined && wakeAt === at)
    reportIssue(context, ["wakeAt"], "is the same as `at`", { fix: "Give the time at which work starts." });
});
export type SleepConfig = z.output<typeof SleepConfig>;
