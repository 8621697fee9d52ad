import { nextAction } from "@/lib/controllers/next-action";
import type { AutomaticAction, Observed, Rules, Timetable } from "@/lib/controllers/rules/action";
import { timetableOf } from "@/lib/controllers/rules/sleep";
import type { Context } from "@/lib/operations/context";
import type { SleepConfig } from "@/lib/config/sleep";

/** An action, and what it was decided on. */
export interface EnvironmentDecision<Taken extends AutomaticAction = AutomaticAction> {
  observed: Observed;
  action: Taken;
}

/** Going through a schedule takes milliseconds, and its answer can change only with the minute. */
const timetables = new WeakMap<SleepConfig, { minute: number; timetable: Timetable }>();

function currentTimetable(sleep: SleepConfig, now: number): Timetable {
  const minute = Math.floor(now / 60_000);
  const known = timetables.get(sleep);
  const timetable = known?.minute === minute ? known.timetable : timetableOf(sleep, now);
  timetables.set(sleep, { minute, timetable });
  return timetable;
}

/** Asks `nextAction` with the rules that offshoot.yaml has now, except for those that `overrides` gives. */
export function decide({ projects, clock }: Context, observed: Observed, overrides: Rules = {}): EnvironmentDecision {
  const now = clock.now();
  const sleep = projects.find(observed.head.project ?? "")?.sleep;
  const rules = { expiry: projects.expiry, timetable: sleep && currentTimetable(sleep, now), ...overrides };
  return { observed, action: nextAction(observed, undefined, rules, now) };
}
