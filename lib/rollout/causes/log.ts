import type { RolloutContext } from "@/lib/rollout/context";
import type { Tracked } from "@/lib/rollout/tracked";
import type { ContainerScope } from "./scope";

function keyFor(tracked: Tracked, container: string): string {
  return `${tracked.uid} ${container} `;
}

function linesUnder(prefix: string, context: RolloutContext): string[] {
  return context.recall(`log ${prefix}`).flatMap((fact) => (fact.type === "log" ? fact.lines : []));
}

/**
 * The last lines of a container's last run, or of the one that is going on; undefined until they have been read once.
 * There is one key for all of a workload's pods and runs, so that evidence does not vanish between two crashes.
 */
export function logOf(scope: ContainerScope, which: "ended" | "running"): string[] | undefined {
  const { context, subject, pod, container } = scope;
  const { state, restartCount = 0 } = container.status;
  const previous = which === "ended" && !state?.terminated;
  const run = `${pod.metadata.uid} ${restartCount - (previous && state?.running ? 1 : 0)} ${which}`;
  const where = { namespace: pod.metadata.namespace ?? "", pod: pod.metadata.name, container: container.name };
  const key = keyFor(subject.tracked, container.name);
  const fact = context.ask(
    key,
    { type: "log", ...where, previous, run, otherwise: linesUnder(key, context) },
    (last) => {
      if (last.type === "unknown") return 60_000;
      return last.run !== run ? 0 : which === "running" ? 60_000 : Infinity;
    },
  );
  if (!fact) return undefined;
  return fact.type === "log" ? fact.lines : [`The log cannot be read. ${fact.reason}`];
}

/** The log lines that were read while the workload still had pods. */
export function rememberedLog(tracked: Tracked, context: RolloutContext): string[] {
  return linesUnder(tracked.uid, context);
}
