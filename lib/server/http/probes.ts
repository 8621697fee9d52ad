import type { LiveIndex } from "@/lib/live/live-index";
import { OffshootError } from "@/lib/model/error";
import type { Handler } from "./listener";

/**
 * Answers /healthz and /readyz, and passes all else on. Health says nothing of the cluster, since restarting Offshoot
 * would not bring that back. Anybody may ask, so readiness does not say where the cluster is or why it is away.
 */
export function withProbes(index: LiveIndex, next: Handler): Handler {
  return async (request, response) => {
    const { url = "", method = "" } = request;
    const probe = /^\/(healthz|readyz)\/?(\?|$)/.exec(url)?.[1];
    if (!probe) return next(request, response);
    if (!["GET", "HEAD"].includes(method)) return void response.writeHead(405, { allow: "GET, HEAD" }).end();
    if (probe === "readyz" && !(index.loaded && index.connection.connected)) {
      const message = "The server is not connected to its cluster.";
      const fix = "It reconnects by itself. Its log and the dashboard give the cause.";
      throw new OffshootError({ class: "unavailable", code: "not-ready", message, fix });
    }
    response.writeHead(200, { "content-type": "application/json", "cache-control": "no-store" });
    response.end(JSON.stringify({ status: probe === "readyz" ? "ready" : "ok" }));
  };
}
