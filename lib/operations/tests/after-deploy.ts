import { problemsOf, toOffshootError } from "@/lib/model/error";
import type { Result } from "@/lib/model/request";
import { withTestsEnded } from "@/lib/model/tests-ended";
import type { Context } from "@/lib/operations/context";
import type { Started } from "@/lib/operations/runner/started";
import { beginTest } from "./test";

/** Whoever waits for a deploy waits for the tests that follow it. Without a server, nobody else would run them. */
export function thenDueTests(caller: Context, started: Started): Started {
  const context = { ...caller, requestId: undefined, preconditions: undefined, guard: undefined, permit: undefined };
  async function test(deployed: Result): Promise<Result> {
    const { environment: name, operation } = deployed;
    // A server's index has seen the deploy, whose intent names its tests.
    const known = context.index?.view(name)?.head;
    const mayTest = operation.outcome === "ready" && (!known || known.tests !== undefined);
    const record = mayTest ? await context.store.read(name) : undefined;
    if (!record?.tests?.automatic || record.revision !== deployed.revision) return deployed;
    const report: Context["report"] = (progress) => progress.type === "step" && context.report(progress);
    try {
      const run = await (await beginTest({ ...context, report }, name, true)).until("ready");
      return withTestsEnded(deployed, { ...run, outcome: run.operation.outcome });
    } catch (error) {
      // A server that stops has not failed them: the next one runs them, and the client goes on waiting there.
      if (toOffshootError(error).class === "unavailable") throw error;
      return withTestsEnded(deployed, { outcome: "failed", tests: [], problems: problemsOf(error) });
    }
  }
  return { ...started, until: (wait) => (wait === "ready" ? started.until(wait).then(test) : started.until(wait)) };
}
