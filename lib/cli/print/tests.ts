import type { TestResult } from "@/lib/model/tests";
import { indent, type Style } from "./style";

/** `logs` says whose logs are printed. */
export function printTests(results: TestResult[] | undefined, style: Style, logs: "all" | "failed"): string[] {
  const lines: Record<TestResult["state"], (object: string) => string> = {
    pending: (object) => style.dim(`○ ${object} has not run`),
    running: (object) => `${style.cyan("●")} ${object} is running`,
    passed: (object) => `${style.green("✓")} ${object} passed`,
    failed: (object) => `${style.red("✕")} ${object} failed`,
  };
  return (results ?? []).flatMap(({ object, state, log }) => [
    lines[state](object),
    ...(logs === "all" || state === "failed" ? indent(indent(log)) : []),
  ]);
}
