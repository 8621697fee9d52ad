import type { SimulatedPod } from "./pod";

/** How a container behaves. No program runs, so a pod's annotations say it. */
export interface Script {
  /** How its nth run fails, counted from 0, if it does. */
  crash(run: number): { exitCode: number; reason: string; lines: string[] } | undefined;
  /** Printed when it starts. */
  lines: string[];
  /** How long it takes to become ready, or to finish if it is a Job's or an init container. */
  milliseconds: number | undefined;
}

const PREFIX = "sandbox.offshoot.dev/";

function linesOf(text: string | undefined): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}

export function scriptOf(pod: SimulatedPod, container: string): Script {
  const annotation = (name: string): string | undefined => pod.metadata.annotations?.[PREFIX + name];
  const applies = container === (annotation("container") ?? pod.spec.containers[0]?.name);
  const text = (name: string): string | undefined => (applies ? annotation(name) : undefined);
  const number = (name: string): number | undefined =>
    /^\d{1,9}$/.test(text(name) ?? "") ? Number(text(name)) : undefined;

  const seconds = number("seconds");
  return {
    crash(run) {
      const last = text("crash");
      if (last === undefined || run >= (number("crashes") ?? Infinity)) return undefined;
      if (last === "OOMKilled") return { exitCode: 137, reason: last, lines: [] };
      return { exitCode: number("exit-code") || 1, reason: "Error", lines: linesOf(last) };
    },
    lines: linesOf(text("log")),
    milliseconds: seconds === undefined ? undefined : seconds * 1000,
  };
}
