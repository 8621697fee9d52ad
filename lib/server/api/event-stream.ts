import type { ErrorDocument } from "@/lib/model/error-document";
import { HEARTBEAT_MILLISECONDS } from "@/lib/model/limits";
import { within } from "@/lib/model/waiting";

/** How long the headers wait for the first event, so that an early refusal gets its HTTP status. */
const HEADERS_WAIT_MS = 2000;

const encoder = new TextEncoder();
const HEARTBEAT = encoder.encode(": heartbeat\n\n");
// The index hands the same event to every open stream.
const encoded = new WeakMap<object, Uint8Array>();

function encode(event: object): Uint8Array {
  const bytes = encoded.get(event) ?? encoder.encode(`data: ${JSON.stringify(event)}\n\n`);
  encoded.set(event, bytes);
  return bytes;
}

/** Takes the next event only when the connection has room for it, so a slow reader costs no memory. */
export async function eventStream(
  events: AsyncIterable<object>,
  explain: (error: unknown) => ErrorDocument,
): Promise<Response> {
  const source = events[Symbol.asyncIterator]();
  let pending: Promise<IteratorResult<object>> | undefined = source.next();
  await within(HEADERS_WAIT_MS, pending);

  let cancelled = false;
  const body = new ReadableStream<Uint8Array>({
    // The headers leave with the first chunk.
    start: (controller) => controller.enqueue(HEARTBEAT),
    async pull(controller) {
      try {
        const next = await within(HEARTBEAT_MILLISECONDS, (pending ??= source.next()));
        if (cancelled) return;
        if (!next) return controller.enqueue(HEARTBEAT);
        pending = undefined;
        if (next.done) controller.close();
        else controller.enqueue(encode(next.value));
      } catch (error) {
        if (cancelled) return;
        controller.enqueue(encode({ type: "error", error: explain(error) }));
        controller.close();
      }
    },
    cancel() {
      cancelled = true;
      source.return?.().catch(() => undefined);
    },
  });
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream; charset=utf-8",
      "cache-control": "no-cache, no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
}
