import { readFileSync } from "node:fs";
import { Agent, request, type IncomingMessage } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { startServer as startBuilt } from "@/test/support/server";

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
  /** The processor time that it has used, in seconds. */
  cpuSeconds(): number;
  stop(): Promise<void>;
}

export function serverCommand(): string[] {
  return [process.execPath, ...(process.env.BENCH_NODE_FLAGS?.split(" ") ?? []), CLI];
}

/** Runs the built `offshoot serve`. Its log goes beside its configuration. */
export async function startServer(config: string, env: Record<string, string>): Promise<Server> {
  const log = join(dirname(config), "server.log");
  const command = serverCommand();
  if (env.BENCH_TRACE) command.splice(1, 0, "--import", pathToFileURL(join("bench", "tracer.js")).href);
  const { link, token, pid, stop } = await startBuilt({ config, env, command, log });
  // Lighter than fetch, whose own time would be measured too.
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
      const status = readFileSync(`/proc/${pid}/status`, "utf8");
      const read = (name: string): number => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) * 0.001024;
      return { now: read("VmRSS"), peak: read("VmHWM") };
    },
    cpuSeconds() {
      const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
      return (Number(user) + Number(system)) / 100;
    },
    async stop() {
      agent.destroy();
      await stop();
    },
  };
}
