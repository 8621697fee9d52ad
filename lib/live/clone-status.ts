import { problem, type Problem } from "@/lib/model/problem";
import type { ClonedRecord } from "@/lib/store/clone";
import type { RecordHead } from "@/lib/store/record";

export function halfCopied(name: string, { from, automatic }: ClonedRecord): Problem {
  return problem({
    code: "half-copied",
    message: `The data of ${from} was not copied whole into ${name}, so nothing may run on it.`,
    fix: `${automatic ? "Redeploy it" : `Clone ${from} to ${name} again`} for a new copy, reset it to start with empty volumes, or tear it down.`,
  });
}

export function copyingWarnings({ name, copying }: RecordHead): Problem[] {
  if (!copying?.stopped) return [];
  return [
    problem({
      code: "being-cloned",
      message: `What writes to its volumes is stopped while they are copied to ${copying.to}, and starts again afterwards.`,
      fix: `Wait, or cancel the clone of ${copying.to}. If that was cut off and no server runs, \`offshoot wake ${name}\` starts it.`,
    }),
  ];
}
