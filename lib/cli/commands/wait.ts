import type { Command } from "commander";
import { duration, environmentCommand, examples, filled } from "@/lib/cli/flags";
import { type Invocation, usageError } from "@/lib/cli/invocation";
import { checkDotenv, writeOutputs } from "@/lib/cli/pipeline/outputs";
import { waitForDeploy } from "@/lib/cli/pipeline/wait";
import { printTests } from "@/lib/cli/print/tests";
import { OffshootError } from "@/lib/model/error";

interface Flags {
  commit?: string;
  timeout: string;
  dotenv?: string;
}

function commitId(text: string): string {
  if (/^[0-9a-f]{4,64}$/i.test(text)) return text.toLowerCase();
  throw usageError(
    `${JSON.stringify(text)} is not a commit's id.`,
    "Give --commit the id, or at least its first 4 digits.",
  );
}

export function addWait(program: Command, invocation: Invocation): void {
  const command = environmentCommand(program, "wait")
    .summary("Wait for a deploy, and print its address")
    .description("Wait until an environment is ready, and print its address. It need not exist yet.")
    .option("--commit <id>", "wait for the deploy of this commit, which may be a component's", filled)
    .option("--timeout <duration>", "how long to wait", duration, "30m")
    .option("--dotenv <file>", "write the environment's name and link there, for a dotenv report", filled)
    .action(async (name: string, { commit: given, timeout, dotenv }: Flags) => {
      const commit = given && commitId(given);
      const { terminal, signal } = invocation;
      await checkDotenv(dotenv);
      const say = (why: string): void => terminal.note(why, (line) => [line]);
      const { state, problems } = await waitForDeploy(await invocation.connect(), {
        name,
        commit,
        timeout,
        signal,
        say,
      });
      if (state) await writeOutputs(invocation, { ...state, environment: name }, dotenv);
      const [cause] = problems;
      if (cause) {
        // Nothing was changed, but it is no refusal: what was waited for did not succeed.
        invocation.started.add(command);
        if (state?.tests === "failed")
          terminal.note(state.testRun?.results, (results, style) => printTests(results, style, "failed"));
        throw new OffshootError({ ...cause, class: "conflict", problems });
      }
      terminal.note(name, (shown, style) => [`${style.green("✓")} ${shown} is ready at revision ${state?.revision}`]);
      terminal.answer(state, (shown) => (shown?.url ? [shown.url] : []));
    });
  examples(command, 'offshoot wait review-1 --commit "$CI_COMMIT_SHA"', "offshoot wait review-1 --timeout 5m");
}
