import { checkAreas, tally, type Check, type Checks } from "@/lib/model/setup";
import { printProblems, printWarnings } from "./problem";
import { blocks, indent, wrap, type Style } from "./style";

function printCheck({ title, outcome, detail, problems }: Check, style: Style): string[] {
  const titled = problems.map((problem) => ({ ...problem, message: `${title}: ${problem.message}` }));
  const narrower = { ...style, width: style.width - 2 };
  if (outcome === "failed") return printProblems(titled, narrower);
  if (outcome === "warning") return printWarnings(titled, narrower);
  const [first, ...rest] = wrap(`${title}: ${detail}`, narrower, 2);
  return [`${outcome === "passed" ? style.green("✓") : style.dim("-")} ${first}`, ...indent(rest)];
}

export function printChecks(checks: Checks, style: Style): string[] {
  const areas = Object.entries(checkAreas).map(([area, heading]) => {
    const lines = checks.items.flatMap((check) => (check.area === area ? printCheck(check, style) : []));
    return lines.length > 0 ? [style.bold(heading), ...indent(lines)] : [];
  });
  return blocks(...areas, [`${tally(checks)}.`]);
}
