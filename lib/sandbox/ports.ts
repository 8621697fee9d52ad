import { once } from "node:events";
import { randomInt } from "node:crypto";
import { createServer, type Server } from "node:net";

/** Below the range that systems give to outgoing connections, which could take a port between a check and its use. */
const candidate = (): number => randomInt(20_000, 32_000);

/** Whether the server now listens there. */
export function tryListen(server: Server, where: { port: number; host: string } | { path: string }): Promise<boolean> {
  return once(server.listen(where), "listening").then(
    () => true,
    (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? false : Promise.reject(error)),
  );
}

/** Listens on loopback: on `preferred` if it is free, else on another port. */
export async function listenOnLoopback(server: Server, preferred?: number): Promise<number> {
  for (let port = preferred ?? candidate(); ; port = candidate()) {
    if (await tryListen(server, { port, host: "127.0.0.1" })) return port;
  }
}

export function close(server: Server & { closeAllConnections?(): void }): Promise<void> {
  return new Promise((resolve) => {
    server.close(() => resolve());
    server.closeAllConnections?.();
  });
}

/** A port for another program to listen on. */
export async function freePort(preferred?: number): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  const port = await listenOnLoopback(server, preferred);
  await close(server);
  return port;
}
