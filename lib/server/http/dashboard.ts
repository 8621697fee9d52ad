import { existsSync, readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { invalid } from "@/lib/model/error";
import { withAssets } from "./assets";
import type { Handler } from "./listener";

/** As much of Next's interface for custom servers as is used. The package is loaded from the dashboard's folder. */
type Next = (options: { dev: boolean; dir: string; hostname: string; port: number; httpServer: Server }) => {
  prepare(): Promise<void>;
  getRequestHandler(): Handler;
  close(): Promise<void>;
};

interface Location {
  folder: string;
  /** The folder holds the sources, to be served with hot reload. */
  dev: boolean;
}

export function findDashboard(): Location {
  if (process.env.OFFSHOOT_DEV_SOURCE) return { folder: process.env.OFFSHOOT_DEV_SOURCE, dev: true };
  const folder = join(import.meta.dirname, "dashboard");
  if (existsSync(join(folder, "server.js"))) return { folder, dev: false };
  throw invalid(
    "not-built",
    `The dashboard is missing from ${folder}.`,
    "Run `npm run build` in Offshoot's folder, or install Offshoot again.",
  );
}

/**
 * Runs Next inside our own HTTP server. Its standalone `server.js` would take over the port, the signals, the
 * working folder and standard output, and leave no place to check a request before Next sees it.
 */
export async function startDashboard(
  { folder, dev }: Location,
  listener: Server,
  port: number,
): Promise<{ handle: Handler; close(): Promise<void> }> {
  const mode = dev ? "development" : "production";
  Object.assign(process.env, { NODE_ENV: mode, NEXT_TELEMETRY_DISABLED: "1", AUTH_TRUST_HOST: "true" });
  // Meant for another app in the same shell, it would send sign-ins there.
  delete process.env.NEXTAUTH_URL;
  if (!dev) {
    // The standalone output has no next.config.js. This is how its own server.js hands the built one over.
    // The variable is private to Next, so package.json pins Next's version.
    const built = readFileSync(join(folder, ".next", "required-server-files.json"), "utf8");
    process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify((JSON.parse(built) as { config: unknown }).config);
  }
  // Next would answer every upgrade of the server that it is given, so it gets only those for hot reload.
  const httpServer = createServer();
  if (dev) {
    listener.on("upgrade", (request, ...rest) => {
      if (request.url?.startsWith("/_next/")) httpServer.emit("upgrade", request, ...rest);
    });
  }
  const next: Next = createRequire(join(folder, "package.json"))("next");
  // Next spells every loopback address `localhost`. Told the same, it keeps redirects relative to the caller's.
  const app = next({ dev, dir: folder, hostname: "localhost", port, httpServer });
  // Next has no setting that keeps its start-up remarks off standard output, where scripts look for the link.
  const { log } = console;
  if (!dev) console.log = () => undefined;
  await app.prepare().finally(() => !dev && (console.log = log));
  const handle = app.getRequestHandler();
  return { handle: dev ? handle : withAssets(folder, handle), close: () => app.close() };
}
