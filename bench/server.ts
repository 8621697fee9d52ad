import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { Agent, request, type IncomingMessage } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const CLI = join(process.cwd(), "dist", "cli.js");

export interface Server {
  /** Signs a browser in. */
  link: string;
  /** An answer under /api/v1 whose body has not been read. */
  open(method: string, path: string, body?: unknown): Promise<IncomingMessage>;
  /** The body of an answer that must be a success. */
  call(method: string, path: string, body?: unknown): Promise<string>;
  /** Resident memory, now and at its highest. */
  megabytes(): { now: number; peak: number };
  stop(): Promise<void>;
}

/** Runs the built `offshoot serve`. Its log goes beside its configuration. */
export async function startServer(config: string, env: Record<string, string>): Promise<Server> {
  const token = randomBytes(16).toString("hex");
  const log = join(dirname(config), "server.log");
  const flags = process.env.BENCH_NODE_FLAGS?.split(" ") ?? [];
  const child = spawn(process.execPath, [...flags, CLI, "serve", "--port", "0", "--config", config], {
    env: { ...process.env, ...env, OFFSHOOT_ADMIN_TOKEN: token },
    stdio: ["ignore", "pipe", openSync(log, "w")],
  });
  process.once("exit", () => child.kill("SIGKILL"));
  const closed = once(child, "close");
  const link = await new Promise<string>((resolve, reject) => {
    if (child.stdout) createInterface(child.stdout).on("line", (line) => /^\s*http/.test(line) && resolve(line.trim()));
    void closed.then(() => reject(new Error(`The server ended:\n${readFileSync(log, "utf8").slice(-2000)}`)));
  });
  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const open: Server["open"] = (method, path, body) =>
    new Promise((resolve, reject) => {
      request(new URL(`/api/v1${path}`, link), { method, headers, agent }, resolve)
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  return {
    link,
    open,
    async call(method, path, body) {
      const response = await open(method, path, body);
      const answer = await text(response);
      if ((response.statusCode ?? 500) >= 300) throw new Error(`${method} ${path}: ${answer.slice(0, 2000)}`);
      return answer;
    },
    megabytes() {
      const status = readFileSync(`/proc/${child.pid}/status`, "utf8");
      const read = (name: string): number => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) * 0.001024;
      return { now: read("VmRSS"), peak: read("VmHWM") };
    },
    async stop() {
      agent.destroy();
      child.kill();
      await closed;
    },
  };
}
