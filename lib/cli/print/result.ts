import { linkOf } from "@/lib/cli/addresses";
import type { Problem } from "@/lib/model/problem";
import type { Result } from "@/lib/model/request";
import type { JsonOutputs } from "@/lib/cli/documents";
import { problemsOf, type OffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import { count } from "@/lib/model/text";
import { printProblems, printWarnings, distinct } from "./problem";
import { blocks, indent, wrap, type Style } from "./style";
import { printAllow, printChanges } from "./plan";
import { printTests } from "./tests";

/** A pod with such a problem has no log to look at. */
const neverStarted = /^(missing-|image-|registry-|mount-failed|unschedulable|no-matching-node|unbound-claim)/;

export function succeeded({ operation }: Result): boolean {
  return operation.outcome !== "failed" && operation.outcome !== "superseded";
}

function conclusion(
  { environment: name, operation, status, revision, url, problems, tests }: Result,
  style: Style,
): string[] {
  const good = (text: string): string => `${style.green("✓")} ${style.bold(text)}`;
  const statusCommand = `offshoot status ${name}`;
  if (operation.outcome === "superseded")
    return [
      style.yellow(`A newer operation on ${name} took over before this one had ended.`),
      ...indent([statusCommand]),
    ];
  if (operation.type === "teardown") {
    if (operation.outcome === "failed") return [style.red(`${name} is not gone yet.`), ...indent([statusCommand])];
    return status === "deleted"
      ? [good(`${name} is gone`)]
      : [good(`${name} is being deleted`), ...indent([statusCommand])];
  }
  if (operation.outcome === "passed") return [good(`The tests of ${name} passed`)];
  if (operation.outcome === "failed" && (tests ?? operation.type === "test"))
    return [style.red(`The tests of ${name} did not pass. Revision ${revision} stays deployed.`)];
  if (operation.outcome === "failed") {
    const pod = problems.find(({ pod, code }) => pod && !neverStarted.test(code))?.pod;
    const logs = pod ? [`offshoot logs ${name} --pod ${pod}`] : [];
    const isUncopied = operation.steps.some((step) => step.name === "copy" && step.state === "failed");
    const failed = isUncopied
      ? `The data was not copied, so nothing runs in ${name}. Run the same command again, or tear it down.`
      : `Revision ${revision} of ${name} failed. Nothing was rolled back.`;
    return [...wrap(failed, style, 0).map(style.red), ...indent([statusCommand, ...logs])];
  }
  const address = linkOf(name, url);
  const link = address ? [style.underline(address)] : [];
  if (status === "ready") return [good(`${name} is ready at revision ${revision}`), ...indent(link)];
  return [good(`Revision ${revision} of ${name} is applied`), ...indent([...link, statusCommand])];
}

export function printResult(result: Result, style: Style): string[] {
  // A warning that came true is in the problems already.
  const cameTrue = ({ object, field }: Problem): boolean =>
    field !== undefined && result.problems.some((other) => other.object === object && other.field === field);
  const warnings = result.warnings.filter((warning) => !cameTrue(warning));
  return blocks(
    printWarnings(warnings, style),
    printTests(result.tests, style, result.operation.type === "test" ? "all" : "failed"),
    printProblems(result.problems, style),
    conclusion(result, style),
  );
}

export type FailureDocument = JsonOutputs["failure"];

export function failureDocument(error: OffshootError): FailureDocument {
  const { code, message, fix, plan } = error;
  const listed = distinct([...error.problems, ...(plan?.blockers ?? [])]);
  const problems = listed.length > 0 ? listed : problemsOf(error);
  return { changes: [], warnings: [], ...plan, blockers: problems, problems, error: { code, message, fix } };
}

function failureConclusion({ error, problems }: FailureDocument, plan: Plan | undefined, style: Style): string[] {
  if (plan && error.code === "stale-plan") return [`  --plan ${plan.digest}`];
  if (plan) return ["", style.red(`${count(problems.length, "problem")}. Nothing was changed.`)];
  const repeated = problems.some(({ message }) => error.message.includes(message));
  return repeated ? [] : ["", `${style.red(error.message)} ${error.fix}`];
}

/** With a `plan`, shows what was refused above why. */
export function printFailure({ plan, ...failure }: FailureDocument & { plan?: Plan }, style: Style): string[] {
  const title = failure.error.code === "stale-plan" ? `The plan for ${plan?.environment} is now` : undefined;
  const causes = blocks(
    plan && plan.changes.length > 0 ? printChanges(plan, style, { title }) : [],
    printWarnings(plan?.warnings ?? [], style),
    printProblems(failure.problems, style),
    printAllow(failure, style),
  );
  return [...causes, ...failureConclusion(failure, plan, style)];
}
