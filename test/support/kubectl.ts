import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { vi } from "vitest";

/** Tests read and meddle with the cluster through kubectl, so that they do not trust the code that they check. */
export function kubectl(args: string[], input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile("kubectl", args, { maxBuffer: 1 << 28 }, (error, stdout, stderr) =>
      error ? reject(new Error(`kubectl ${args.join(" ")}\n${stderr}`)) : resolve(stdout),
    );
    child.stdin!.on("error", () => {}).end(input);
  });
}

export const uniqueName = (prefix = "t") => `${prefix}-${randomBytes(4).toString("hex")}`;

/** Runs a check until it passes. */
export const eventually = <T>(check: () => T | Promise<T>, timeout = 90_000) =>
  vi.waitFor(check, { timeout, interval: 200 });
