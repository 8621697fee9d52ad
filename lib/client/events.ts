import { toOffshootError } from "@/lib/model/error";
import { methodRoutes } from "@/lib/model/routes";
import type { StreamEvent } from "@/lib/model/stream";
import { delay } from "@/lib/model/waiting";
import { routeCall } from "./calls";
import type { Endpoint } from "./endpoint";
import { unreachable } from "./errors";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/**
 * Runs until `signal` aborts, or throws when the server refuses the caller. Each new connection starts with a
 * snapshot, so nothing is missed. One quick retry comes before a loss is reported, since proxies end idle streams.
 */
export async function* reconnectingEvents(
  endpoint: Endpoint,
  environment: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<StreamEvent> {
  const call = routeCall(methodRoutes.events, [environment, signal]);
  let failures = 0;
  while (!signal.aborted) {
    let loss = unreachable(endpoint.server, new Error("it ended the stream"));
    try {
      for await (const event of endpoint.events<StreamEvent>(call)) {
        failures = 0;
        yield event;
      }
    } catch (error) {
      if (signal.aborted) return;
      loss = toOffshootError(error);
      if (loss.class !== "unavailable" && loss.class !== "internal" && loss.code !== "not-offshoot") throw loss;
    }
    if (failures > 0)
      yield { type: "connection", connection: { connected: false, message: loss.message, fix: loss.fix } };
    const longest = Math.min(FIRST_PAUSE_MS * 2 ** failures++, LONGEST_PAUSE_MS);
    // Uneven pauses keep every open tab from returning to a restarted server at the same instant.
    await delay(longest * (0.5 + Math.random() / 2), signal);
  }
}
