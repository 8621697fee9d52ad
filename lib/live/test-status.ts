import type { EnvironmentState } from "@/lib/model/environment";
import type { Operation } from "@/lib/model/operation";
import { isLive, type RecordHead } from "@/lib/store/record";
import { testsStateOf, withTestOutcome } from "@/lib/store/tests";

/** Where the tests stand. `newest` is the newest operation as it is shown, which is failed if it was interrupted. */
export function testFacts(head: RecordHead, newest?: Operation): Pick<EnvironmentState, "tests" | "testRun"> {
  if (!head.tests || !isLive(head)) return {};
  const isCut = head.tests.outcome === "running" && newest?.type === "test";
  const tests = isCut ? withTestOutcome(head.tests, newest) : head.tests;
  const { outcome, results = [], problems = [] } = tests;
  return { tests: testsStateOf(tests), testRun: outcome && { results, problems } };
}
