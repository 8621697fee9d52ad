import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";

const cli = join(import.meta.dirname, "..", "..", "dist", "cli.js");

interface ServerOptions {
  /** The path of an offshoot.yaml. */
  config?: string;
  port?: number;
  args?: string[];
  /** What to run in place of `node dist/cli.js`. */
  command?: string[];
  cwd?: string;
  /** A file for its log, which is otherwise kept in `output`. */
  log?: string;
  /** Such as KUBECONFIG. OFFSHOOT_NAMESPACE is a new one unless it is given. */
  env?: Record<string, string>;
}

/** Runs the built `offshoot serve`, without waiting for it to start. */
export function spawnServer({ config, port = 0, args = [], env = {}, command, cwd, log }: ServerOptions = {}) {
  const token = env.OFFSHOOT_ADMIN_TOKEN ?? randomBytes(16).toString("hex");
  const namespace = env.OFFSHOOT_NAMESPACE ?? `control-${randomBytes(4).toString("hex")}`;
  const [program, ...first] = command ?? [process.execPath, cli];
  const child = spawn(
    program!,
    [...first, "serve", "--port", `${port}`, ...(config ? ["--config", config] : []), ...args],
    {
      env: { ...process.env, OFFSHOOT_ADMIN_TOKEN: token, OFFSHOOT_NAMESPACE: namespace, ...env },
      cwd,
      stdio: ["ignore", "pipe", log ? openSync(log, "w") : "pipe"],
    },
  );
  const output = { stdout: "", stderr: "" };
  child.stdout!.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr?.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const exited = new Promise<number | null>((resolve) => child.once("close", resolve));
  void exited.then(() => process.off("exit", kill));
  return { child, token, namespace, output, exited };
}

/** Starts the built server. `link` signs a browser in, and `token` is its admin token. */
export async function startServer(options: ServerOptions = {}) {
  const { child, token, namespace, output, exited } = spawnServer(options);
  const link = await new Promise<string>((resolve, reject) => {
    child.stdout!.on("data", () => {
      const line = /^\s*(https?:\/\/\S+)\n/m.exec(output.stdout)?.[1];
      if (line) resolve(line);
    });
    const said = () => (options.log ? readFileSync(options.log, "utf8").slice(-2000) : output.stderr);
    void exited.then((code) => reject(new Error(`The server ended with ${code}:\n${said()}`)));
  });
  const { origin, port } = new URL(link);
  return {
    link,
    origin,
    port: Number(port),
    pid: child.pid,
    token,
    namespace,
    output,
    /** Calls a route under /api/v1 with the admin token. */
    api: (method: string, path: string, body?: unknown) =>
      fetch(`${origin}/api/v1${path}`, {
        method,
        headers: { authorization: `Bearer ${token}` },
        body: body === undefined ? undefined : JSON.stringify(body),
      }),
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    /** Gives the exit code. */
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
