import { problemsOf, type OffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import { problem, type Problem } from "@/lib/model/problem";
import { printChanges } from "./plan";
import { distinct, printProblems, printWarnings } from "./problem";
import { blocks, type Style } from "./style";

export type FailureDocument = Partial<Plan> &
  Pick<Plan, "changes" | "warnings" | "blockers"> & {
    problems: Problem[];
    error: { code: string; message: string; fix: string };
  };

/** Has the plan's lists even when there is no plan, so that one script can read every answer. */
export function failureDocument(error: OffshootError): FailureDocument {
  const { code, message, fix, plan } = error;
  const listed = distinct([...error.problems, ...(plan?.blockers ?? [])]);
  const problems = listed.length > 0 ? listed : problemsOf(error);
  return { changes: [], warnings: [], ...plan, blockers: problems, problems, error: { code, message, fix } };
}

/** With a `plan`, shows what was refused above why. */
export function printFailure({ error, problems, plan }: FailureDocument & { plan?: Plan }, style: Style): string[] {
  const repeated = problems.some(({ message }) => error.message.includes(message));
  const conclusion = repeated && problems.length === 1 ? [] : [problem(error)];
  return blocks(
    plan && plan.changes.length > 0 ? printChanges(plan, style) : [],
    printWarnings(plan?.warnings ?? [], style),
    printProblems(problems, style),
    conclusion.map(({ message, fix }) => `${style.red(repeated ? `${problems.length} problems.` : message)} ${fix}`),
  );
}
