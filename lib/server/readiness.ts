import type { LiveIndex } from "@/lib/live/live-index";
import { OffshootError } from "@/lib/model/error";
import { errorDocument, errorResponse } from "./api/error-document";

/** Anybody may ask, so the answer does not say where the cluster is or why it is away. */
export function readiness(index: LiveIndex): Response {
  if (index.loaded && index.connection.connected) {
    return Response.json({ status: "ready" }, { headers: { "cache-control": "no-store" } });
  }
  const message = "The server is not connected to its cluster.";
  const fix = "It reconnects by itself. Its log and the dashboard give the cause.";
  return errorResponse(errorDocument(new OffshootError({ class: "unavailable", code: "not-ready", message, fix })));
}
