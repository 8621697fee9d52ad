import { useState } from "react";
import { offshoot } from "@/components/data/client";
import type { Problem } from "@/lib/model/problem";
import type { DeployRequest } from "@/lib/model/request";

interface RefusedValues {
  /** What is wrong with a parameter's value, until that is changed. */
  of: (name: string) => Problem | undefined;
  /** Keeps the blockers that are about a typed value, and says whether there are any. */
  note: (blockers: Problem[]) => boolean;
  /** The same for a plan's blockers. Any other failure is left for the preview to show. */
  check: (request: DeployRequest) => Promise<boolean>;
}

/** The server's objections to the values that were typed into a form. */
export function useRefusedValues(typed: Record<string, string>): RefusedValues {
  const [refused, setRefused] = useState<{ values: Record<string, string>; problems: Problem[] }>();

  function note(blockers: Problem[]): boolean {
    // The preview has the entries of `allow` that would lift a blocker.
    const problems = blockers.filter(({ parameters, allow }) => !allow && parameters?.some((name) => name in typed));
    setRefused({ values: typed, problems });
    return problems.length > 0;
  }

  return {
    of: (name) =>
      refused?.values[name] === typed[name]
        ? refused?.problems.find(({ parameters }) => parameters?.includes(name))
        : undefined,
    note,
    async check(request) {
      if (Object.keys(typed).length === 0) return false;
      const plan = await offshoot.plan(request).catch(() => undefined);
      return note(plan?.blockers ?? []);
    },
  };
}
