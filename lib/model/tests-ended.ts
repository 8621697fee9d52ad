import type { Operation } from "./operation";
import type { Result } from "./request";

/** A deploy's result, once the tests that followed it have ended. */
export function withTestsEnded(
  deployed: Result,
  { outcome: ended, tests, problems }: Pick<Result, "tests" | "problems"> & Pick<Operation, "outcome">,
): Result {
  const outcome = ended === "passed" ? deployed.operation.outcome : ended;
  return { ...deployed, tests, problems, operation: { ...deployed.operation, outcome, problems } };
}
