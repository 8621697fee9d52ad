export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(Math.ceil(values.length * share) - 1, 0)] ?? NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function ms(value: number): string {
  return `${value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 })} ms`;
}

/** A measured value, its goal, and whether it reaches it. */
export type Figure = [work: string, measured: string, goal?: string, reached?: boolean];

/** Prints Markdown, which reads well in a terminal too. */
export function printTable(title: string, figures: Figure[]): void {
  const rows = figures.map(([work, measured, goal = "", reached]) => {
    return [work, measured, goal, reached === undefined ? "" : reached ? "yes" : "NO"];
  });
  const head = [title, "Measured", "Goal", "Reached"];
  const widths = head.map((cell, column) => Math.max(cell.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const lines = [head, widths.map((width) => "-".repeat(width)), ...rows].map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`,
  );
  console.log(`\n${lines.join("\n")}\n`);
}
