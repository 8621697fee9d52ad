import { problemsOf } from "@/lib/model/error";
import { problem } from "@/lib/model/problem";
import type { Check } from "@/lib/model/setup";
import { within } from "@/lib/model/waiting";

const TIMEOUT_MS = 30_000;
const noAnswer = (limitMs: number): Fault => ({
  code: "no-answer",
  message: `There was no answer within ${limitMs / 1000} s.`,
  fix: "Check the network and any proxy. A large repository's first fetch can take longer: check again.",
});

type Verdict = Pick<Check, "outcome" | "detail" | "problems">;
export type Fault = Parameters<typeof problem>[0];

export const skipped = (detail: string): Verdict => ({ outcome: "skipped", detail, problems: [] });
const withFaults =
  (outcome: Verdict["outcome"]) =>
  (...faults: Fault[]): Verdict => ({ outcome, detail: "", problems: faults.map(problem) });
export const warned = withFaults("warning");
export const failed = withFaults("failed");

/** `run` gives what it found if all is well. What it throws fails this check and no other. */
export async function check(
  area: Check["area"],
  title: string,
  run: () => Verdict | string | Promise<Verdict | string>,
  limitMs: number = TIMEOUT_MS,
): Promise<Check> {
  try {
    const found = (await within(limitMs, Promise.resolve(run()))) ?? failed(noAnswer(limitMs));
    return { area, title, ...(typeof found === "string" ? { outcome: "passed", detail: found, problems: [] } : found) };
  } catch (error) {
    return { area, title, ...failed(...problemsOf(error)) };
  }
}
