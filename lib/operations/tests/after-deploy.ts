import { problemsOf } from "@/lib/model/error";
import type { Result } from "@/lib/model/request";
import type { Context } from "@/lib/operations/context";
import type { Started } from "@/lib/operations/runner/started";
import { beginTest } from "./test";

/** Whoever waits for a deploy waits for the tests that follow it. Without a server, nobody else would run them. */
export function thenDueTests(caller: Context, started: Started): Started {
  const context = { ...caller, requestId: undefined, preconditions: undefined, guard: undefined, permit: undefined };
  async function test(deployed: Result): Promise<Result> {
    const { environment: name, operation } = deployed;
    const record = operation.outcome === "ready" ? await context.store.read(name) : undefined;
    if (!record?.tests?.automatic || record.revision !== deployed.revision) return deployed;
    const report: Context["report"] = (progress) => progress.type === "step" && context.report(progress);
    try {
      const {
        tests,
        problems,
        operation: run,
      } = await (await beginTest({ ...context, report }, name, true)).until("ready");
      const outcome = run.outcome === "passed" ? operation.outcome : run.outcome;
      return { ...deployed, tests, problems, operation: { ...operation, outcome, problems } };
    } catch (error) {
      const problems = problemsOf(error);
      return { ...deployed, tests: [], problems, operation: { ...operation, outcome: "failed", problems } };
    }
  }
  return { ...started, until: (wait) => (wait === "ready" ? started.until(wait).then(test) : started.until(wait)) };
}
