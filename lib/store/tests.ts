import { z } from "zod";
import type { Operation } from "@/lib/model/operation";
import { Problem } from "@/lib/model/problem";
import { TestResult, type TestsState } from "@/lib/model/tests";

/** In the record of an environment whose revision has test hooks. Each deploy starts it anew. */
export const TestsRecord = z.object({
  /** The project had `tests: true`. */
  automatic: z.boolean().optional(),
  /** A server deployed the revision, so its tests are confined whoever runs them. */
  confined: z.boolean().optional(),
  outcome: z.enum(["running", "passed", "failed"]).optional(),
  results: z.array(TestResult).optional(),
  problems: z.array(Problem).optional(),
});
export type TestsRecord = z.infer<typeof TestsRecord>;

export function testsStateOf({ outcome, automatic }: TestsRecord): TestsState {
  return outcome ?? (automatic ? "due" : "idle");
}

/** Takes over the outcome of a run, whoever closes it. One that gave way to another operation counts as not run. */
export function withTestOutcome(tests: TestsRecord, { outcome, problems }: Operation): TestsRecord {
  if (outcome === "running") return { ...tests, outcome, problems: undefined };
  if (outcome !== "passed" && outcome !== "failed") return { ...tests, outcome: undefined, results: undefined };
  const results = tests.results?.map((one) => (one.state === "running" ? { ...one, state: outcome } : one));
  return { ...tests, outcome, results, problems };
}
