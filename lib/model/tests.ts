import { z } from "zod";

/** `idle`: nobody has run them since the last deploy. `due`: they start by themselves once it is ready. */
export const TestsState = z.enum(["idle", "due", "running", "passed", "failed"]);
export type TestsState = z.infer<typeof TestsState>;

/** One Job or Pod of the last run. Those after a failure stay `pending`. */
export const TestResult = z.object({
  object: z.string(),
  state: z.enum(["pending", "running", "passed", "failed"]),
  /** The end of its log, with secrets hidden. It is kept, since a delete policy may remove the pod. */
  log: z.array(z.string()),
});
export type TestResult = z.infer<typeof TestResult>;
