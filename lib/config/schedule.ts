import { Cron } from "croner";

/** `19:00` or `Mon-Fri 19:00`. */
const TIME_OF_DAY = /^(?:([a-z][a-z, -]*?) +)?([01]?\d|2[0-3]):([0-5]\d)$/i;

function cronOf(when: string, timeZone: string): Cron {
  const [, days = "*", hour, minute] = TIME_OF_DAY.exec(when.trim()) ?? [];
  const pattern = hour === undefined ? when : `${Number(minute)} ${Number(hour)} * * ${days.replaceAll(" ", "")}`;
  return new Cron(pattern, { timezone: timeZone, mode: "5-part" });
}

export function isSchedule(when: string): boolean {
  try {
    const cron = cronOf(when, "UTC");
    return cron.getOnce() === null && cron.nextRun() !== null;
  } catch {
    return false;
  }
}

export function isTimeZone(name: string): boolean {
  try {
    // An offset such as +01:00 would miss daylight saving.
    return /^[a-z]/i.test(new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

/** How far back a schedule is followed, nearest first, so that a frequent one is not walked through a whole year. */
const LOOKBACKS_MS = [0.1, 1, 26, 8 * 24, 32 * 24, 367 * 24].map((hours) => hours * 3_600_000);

/** The last time that a schedule came round, `now` included. A time that the clocks skip comes as they jump. */
export function lastTime(when: string, timeZone: string, now: number): number | undefined {
  const cron = cronOf(when, timeZone);
  const after = (time: number): number => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  for (const lookback of LOOKBACKS_MS) {
    let last: number | undefined;
    for (let next = after(now - lookback); next <= now && next > (last ?? -Infinity); next = after(next)) last = next;
    if (last !== undefined) return last;
  }
  return undefined;
}
