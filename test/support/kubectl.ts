import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Tests read and meddle with the cluster through kubectl, so that they do not trust the code that they check. */
export function kubectl(args: string[], input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile("kubectl", args, { maxBuffer: 1 << 28 }, (error, stdout, stderr) =>
      error ? reject(new Error(`kubectl ${args.join(" ")}\n${stderr}`)) : resolve(stdout),
    );
    child.stdin!.on("error", () => {}).end(input);
  });
}

/** Lets the sandbox's containers end that were told to run for long, so that no test has to be faster than they are. */
export const finishPods = (namespace: string, which: string) =>
  kubectl(["-n", namespace, "annotate", "pods", which, "--overwrite", "sandbox.offshoot.dev/seconds=0"]);

export const uniqueName = (prefix = "t") => `${prefix}-${randomBytes(4).toString("hex")}`;

/**
 * Runs a check until it passes. A cheap one is tried often. One that runs kubectl gets a rest several times as long as
 * it took, or the asking would take the processor from the work that it waits for.
 */
export async function eventually<T>(check: () => T | Promise<T>, timeout = 90_000): Promise<T> {
  for (const deadline = performance.now() + timeout; ;) {
    const start = performance.now();
    try {
      return await check();
    } catch (error) {
      if (start > deadline) throw error;
    }
    await sleep(Math.min(100 + 3 * (performance.now() - start), 1200));
  }
}
