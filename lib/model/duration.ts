import { z } from "zod";
import { readDuration } from "./duration-text";
import { invalid } from "./error";

const advice = "Write a number and a unit, such as 90s, 10m, 1h30m or 3d, up to 3650d.";

export const Duration = z.string().refine((text) => readDuration(text) !== undefined, `Not a duration. ${advice}`);

/** In milliseconds. */
export function parseDuration(text: string): number {
  const milliseconds = readDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw invalid("bad-duration", `${JSON.stringify(text)} is not a duration.`, advice);
}
