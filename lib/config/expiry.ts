import type { z } from "zod";
import { Duration, parseDuration } from "@/lib/model/duration";
import { section, textThat, Variable } from "./fields";

const isNone = (text: string): boolean => /^(0+(ms|[smhdw])?|none|off|no|false)$/i.test(text.trim());

/** In milliseconds. */
const TimeOrNone = textThat(
  (text) => isNone(text) || Duration.safeParse(text).success,
  "a duration or 0",
  "Write a number and a unit, such as 12h or 3d, or 0 for none.",
).transform((text) => (isNone(text) ? 0 : parseDuration(text)));

const Count = textThat(
  (text) => /^[1-9]\d{0,6}$/.test(text),
  "a number of environments",
  "Write a whole number, such as 10.",
).transform(Number);

const Share = textThat(
  (text) => /^(100|\d\d?) ?%$/.test(text),
  "a percentage",
  "Write it as 50%. With 100% the brake never stops a pass for its size.",
).transform((text) => parseInt(text) / 100);

export const ExpiryConfig = section({
  warnBefore: TimeOrNone.prefault("1d").describe(
    "How long before an expiry its owner is warned, at most half the lifetime. By default 1d.",
  ),
  keepVolumes: TimeOrNone.prefault("1d").describe(
    "How long an expired environment with volumes sleeps before it is removed. By default 1d.",
  ),
  webhookEnv: Variable.optional().describe("The variable with a chat webhook's address."),
  brake: section({ atLeast: Count.prefault("10"), share: Share.prefault("50%") })
    .prefault({})
    .describe("A pass that would remove at least this many (10), and more than this share (50%), waits for approval."),
}).prefault({});
export type ExpiryConfig = z.output<typeof ExpiryConfig>;
