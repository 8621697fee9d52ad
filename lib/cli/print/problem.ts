import type { Problem } from "@/lib/model/problem";
import { count } from "@/lib/model/text";
import { blocks, indent, wrap, type Style } from "./style";

export function place({ file, line }: { file?: string; line?: number }): string {
  return file === undefined ? "" : line === undefined ? file : `${file}:${line}`;
}

function printProblem(problem: Problem, mark: string, style: Style): string[] {
  const [first = "", ...rest] = wrap(problem.message, style, 2).map((line) => style.bold(line));
  const container = problem.container && `container ${problem.container}`;
  const field = problem.field && !problem.message.includes(problem.field) ? problem.field : "";
  const where = [place(problem), problem.object, container, field].filter(Boolean).join("  ");
  const evidence = problem.evidence.flatMap((text) => wrap(text.trimEnd(), style, 4));
  const [fix = "", ...restOfFix] = wrap(problem.fix, style, 7);
  return [
    `${mark} ${first}`,
    ...indent([
      ...rest,
      ...(where ? wrap(where, style, 2).map((line) => style.cyan(line.trim())) : []),
      ...evidence.map((line) => `${style.dim("│")} ${line}`),
      ...(fix ? [`${style.green("Fix:")} ${fix}`, ...indent(restOfFix, "     ")] : []),
    ]),
  ];
}

/** One mistake in a template can be in every object. A terminal gets this many of each kind. */
const ALIKE = 10;

function printAll(problems: Problem[], mark: string, style: Style): string[] {
  const seen = new Map<string, number>();
  const shown = problems.filter(({ code }) => {
    const amount = (seen.get(code) ?? 0) + 1;
    seen.set(code, amount);
    return !style.folds || amount <= ALIKE;
  });
  const left = problems.length - shown.length;
  return blocks(
    ...shown.map((problem) => printProblem(problem, mark, style)),
    left > 0 ? [`${mark} ${count(left, "more", "more")} like these, which -o json lists`] : [],
  );
}

export function printProblems(problems: Problem[], style: Style): string[] {
  return printAll(problems, style.red("✕"), style);
}

export function printWarnings(warnings: Problem[], style: Style): string[] {
  return printAll(warnings, style.yellow("!"), style);
}

/** The same cause, however its evidence has grown. */
function problemKey({ code, object, file, line, message }: Problem): string {
  return JSON.stringify([code, object, file, line, message]);
}

export function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problemKey(problem), problem])).values()];
}
