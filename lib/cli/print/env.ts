import type { EnvList, EnvOverride } from "@/lib/model/env";
import { describeOverride } from "@/lib/model/env-words";
import { blocks, clip, type Style } from "./style";
import { headedTable } from "./table";

const LONGEST_MARKED = 60;

const oneLine = (value: string): string => value.replaceAll("\n", "\\n");

export function printOverrides(overrides: EnvOverride[] | undefined, style: Style): string[] {
  return (overrides ?? []).map(
    (one) => `${style.yellow("⚑")} ${one.name}=${clip(oneLine(one.value), LONGEST_MARKED)} ${describeOverride(one)}`,
  );
}

export function printEnv({ workloads, overrides }: EnvList, style: Style): string[] {
  const rows = workloads.flatMap(({ workload, variables }) =>
    variables.map(({ container, name, value = "", from, overridden }) => [
      workload,
      container,
      overridden ? style.yellow("override") : "manifest",
      name,
      from ? style.dim(`from ${from}`) : oneLine(value),
    ]),
  );
  const headings = ["WORKLOAD", "CONTAINER", "SET BY", "NAME", "VALUE"];
  const unused = overrides.filter((one) => one.unused);
  return blocks(
    rows.length > 0 ? headedTable(headings, rows, style) : ["No variables."],
    printOverrides(unused, style),
  );
}
