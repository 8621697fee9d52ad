import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { OffshootError } from "@/lib/model/error";

export interface Daemon {
  /** Resolves with what to tell the user, if the program ends without being stopped. Its `cause` is the end of the log. */
  failed: Promise<OffshootError>;
  /** Asks it to end, and kills it after `graceMs`. */
  stop(graceMs?: number): Promise<void>;
}

/**
 * The shell becomes the program, and leaves a guard in its process group that waits on a pipe from us. However this
 * process ends, SIGKILL included, the kernel closes that pipe and the guard kills the group.
 */
const GUARDED = '(read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-';

function lastLines(log: string): string {
  try {
    const lines = readFileSync(log, "utf8").trim().split("\n");
    const errors = lines.filter((line) => /^[EF]\d{4} |^Error|panic|fatal| C \| |already in use/i.test(line));
    return (errors.length > 0 ? errors : lines).slice(-2).join(" ").slice(-600);
  } catch {
    return "its log is gone";
  }
}

/** Starts a server that cannot outlive this process. Its output goes to NAME.log in `logs`. */
export function startDaemon(program: string, args: string[], logs: string, variables: object = {}): Daemon {
  const name = basename(program);
  const log = join(logs, `${name}.log`);
  const output = openSync(log, "w", 0o600);
  // The user's ETCD_*, proxy and KUBECONFIG variables must not reach it.
  const inherited = Object.entries(process.env).filter(([key]) => !/^(ETCD|KUBE)|_proxy$/i.test(key));
  const child = spawn("/bin/sh", ["-c", GUARDED, name, program, ...args], {
    env: { ...Object.fromEntries(inherited), ...variables } as NodeJS.ProcessEnv,
    stdio: ["ignore", output, output, "pipe"],
    detached: true,
  });
  closeSync(output);

  let stopping = false;
  const ended = new Promise<string>((resolve) => {
    child.once("error", (error) => resolve(error.message));
    child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).finally(() => child.stdio[3]?.destroy());

  return {
    failed: new Promise((resolve) => {
      void ended.then((how) => {
        if (stopping) return;
        const cause = lastLines(log);
        const message = `The sandbox's ${name} ended (${how}): ${cause}`;
        const fix = `Start again. If it keeps happening, read ${log}, or start with an empty data folder.`;
        resolve(new OffshootError({ class: "unavailable", code: "sandbox-ended", message, fix, cause }));
      });
    }),
    async stop(graceMs = 0) {
      stopping = true;
      child.kill(graceMs > 0 ? "SIGTERM" : "SIGKILL");
      const timer = setTimeout(() => child.kill("SIGKILL"), graceMs);
      await ended;
      clearTimeout(timer);
    },
  };
}
