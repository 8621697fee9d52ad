import type { Problem } from "@/lib/model/problem";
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

export function printProblems(problems: Problem[], style: Style): string[] {
  return blocks(...problems.map((problem) => printProblem(problem, style.red("✕"), style)));
}

export function printWarnings(warnings: Problem[], style: Style): string[] {
  return blocks(...warnings.map((warning) => printProblem(warning, style.yellow("!"), style)));
}

/** The same cause, however its evidence has grown. */
function problemKey({ code, object, file, line, message }: Problem): string {
  return JSON.stringify([code, object, file, line, message]);
}

export function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problemKey(problem), problem])).values()];
}
