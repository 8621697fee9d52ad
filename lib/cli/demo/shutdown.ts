import { readFileSync } from "node:fs";

const POLL_MS = 250;
/** Names of the processes that start a package's script. Any other parent means that this one was orphaned. */
const STARTERS = /^(npm|pnpm|yarn|bun|deno|node|MainThread)|sh$/;

/** A process's name and parent. Known only on Linux. */
function inspect(pid: number): { name: string; parent: number } | undefined {
  try {
    const [, name = "", parent] = /^\d+ \((.*)\) \S (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, "utf8")) ?? [];
    return { name, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

/** Gives a test of whether what started this process has gone. A process that loses its parent gets another. */
function orphanTest(): () => boolean {
  const { ppid, env } = process;
  const parent = inspect(ppid);
  const isNpm = (pid: number): boolean => /^npm\b/.test(inspect(pid)?.name ?? "");
  // npx runs a command through a shell, which stays when npx is killed.
  const npx = parent && /^(da|ba|a|z)?sh$/.test(parent.name) && isNpm(parent.parent) ? parent.parent : undefined;
  // `npm start` may have been killed during its build, before there was anything here to notice.
  const fromNpmStart = env.npm_package_name === "offshoot" && env.npm_lifecycle_event === "start";
  const missed = fromNpmStart && parent !== undefined && !STARTERS.test(parent.name);
  return () => missed || process.ppid !== ppid || (npx !== undefined && inspect(ppid)?.parent !== npx);
}

/** Aborts on Ctrl-C, SIGTERM or a closed terminal, and when the parent process has gone. */
export function shutdownSignal(onOrphaned: () => void): AbortSignal {
  const ending = new AbortController();
  // npm passes on a signal that the terminal has already sent, so a second one must not force an exit.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => ending.abort());
  // Whoever read our output may be the one that has gone.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

  const isOrphan = orphanTest();
  const timer = setInterval(() => {
    if (!isOrphan()) return;
    onOrphaned();
    ending.abort();
  }, POLL_MS).unref();
  ending.signal.addEventListener("abort", () => clearInterval(timer));
  return ending.signal;
}
