import type { JsonOutputs } from "@/lib/cli/documents";
import { problemsOf, type OffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import { count } from "@/lib/model/text";
import { printAllow, printChanges } from "./plan";
import { distinct, printProblems, printWarnings } from "./problem";
import { blocks, type Style } from "./style";

export type FailureDocument = JsonOutputs["failure"];

export function failureDocument(error: OffshootError): FailureDocument {
  const { code, message, fix, plan } = error;
  const listed = distinct([...error.problems, ...(plan?.blockers ?? [])]);
  const problems = listed.length > 0 ? listed : problemsOf(error);
  return { changes: [], warnings: [], ...plan, blockers: problems, problems, error: { code, message, fix } };
}

function conclusion({ error, problems }: FailureDocument, plan: Plan | undefined, style: Style): string[] {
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
  return [...causes, ...conclusion(failure, plan, style)];
}
