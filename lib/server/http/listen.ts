import { once } from "node:events";
import type { Server } from "node:http";
import { isLoopback } from "@/lib/network/loopback";
import { messageOf, OffshootError } from "@/lib/model/error";
import type { Site } from "@/lib/service/site";

const USUAL_PORT = 3000;

/** The address to listen on. `localhost` becomes 127.0.0.1, since its other meaning, ::1, may be another program's. */
export function listeningHost({ signIn, origin }: Site, host: string = "localhost"): string {
  if (isLoopback(host) || origin)
    return host.toLowerCase() === "localhost" ? "127.0.0.1" : host.replace(/^\[|\]$/g, "");
  if (signIn) {
    const message = `Offshoot will not listen on ${JSON.stringify(host)} until it knows the address that people sign in at.`;
    const fix = "Set OFFSHOOT_URL, such as https://offshoot.example.com.";
    throw new OffshootError({ class: "invalid", code: "no-public-url", message, fix });
  }
  throw new OffshootError({
    class: "invalid",
    code: "not-loopback",
    message: `Offshoot will not listen on ${JSON.stringify(host)}: with no identity provider it listens on loopback only, because whoever holds its link can change the cluster.`,
    fix: "Add `signIn` to offshoot.yaml. Or leave --host out, and reach it from another machine through a tunnel such as `ssh -L 3000:127.0.0.1:3000 HOST`.",
  });
}

function explain(error: unknown, host: string, port: number): OffshootError {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  const busy = code === "EADDRINUSE";
  return new OffshootError({
    class: "invalid",
    code: busy ? "port-in-use" : "cannot-listen",
    message: busy
      ? `Port ${port} on ${host} is already in use.`
      : `Offshoot cannot listen on port ${port} of ${host}: ${messageOf(error)}`,
    fix:
      code === "EADDRNOTAVAIL" || code === "EAFNOSUPPORT"
        ? "This machine has no such address. Leave --host out."
        : "Choose another port with --port, or let Offshoot find a free one with --port 0.",
  });
}

/** Gives the port. With none asked for, that is the usual one, or any free one if that is taken. */
export async function listen(server: Server, host: string, port?: number): Promise<number> {
  try {
    await once(server.listen(port ?? USUAL_PORT, host), "listening");
  } catch (error) {
    if (port === undefined) return listen(server, host, 0);
    throw explain(error, host, port);
  }
  const address = server.address();
  return typeof address === "object" && address ? address.port : (port ?? USUAL_PORT);
}
