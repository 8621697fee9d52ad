import { afterEach, expect, test, vi } from "vitest";
import { HEARTBEAT_MILLISECONDS } from "@/lib/model/limits";
import { errorDocument } from "@/lib/server/api/error-document";
import { eventStream } from "@/lib/server/api/event-stream";

afterEach(() => void vi.useRealTimers());

async function open(events: AsyncIterable<object>) {
  const reader = (await eventStream(events, errorDocument)).body!.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe(": heartbeat\n\n");
  return { next: async () => (await reader.read()).value, cancel: () => reader.cancel() };
}

test("a quiet stream carries heartbeats, and loses no event between them", async () => {
  vi.useFakeTimers();
  let release = () => {};
  const stream = await open(
    (async function* () {
      yield { text: "two\nlines" };
      await new Promise<void>((resolve) => (release = resolve));
      yield { text: "later" };
    })(),
  );
  expect(await stream.next()).toBe('data: {"text":"two\\nlines"}\n\n');
  await vi.advanceTimersByTimeAsync(HEARTBEAT_MILLISECONDS);
  expect(await stream.next()).toBe(": heartbeat\n\n");
  release();
  expect(await stream.next()).toBe('data: {"text":"later"}\n\n');
  expect(await stream.next()).toBeUndefined();
});

test("a reader that does not read holds the source back, and one that leaves ends it", async () => {
  let made = 0;
  let ended = false;
  const stream = await open(
    (async function* () {
      try {
        while (made < 1000) yield { number: made++ };
      } finally {
        ended = true;
      }
    })(),
  );
  await new Promise(setImmediate);
  expect(made).toBeLessThan(10);
  expect(ended).toBe(false);
  await stream.cancel();
  await vi.waitFor(() => expect(ended).toBe(true));
});

test("a failure after the first event is the stream's last event", async () => {
  const stream = await open(
    (async function* () {
      yield {};
      throw new Error("broke");
    })(),
  );
  await stream.next();
  expect(JSON.parse((await stream.next())!.slice("data: ".length))).toMatchObject({
    type: "error",
    error: { status: 500 },
  });
  expect(await stream.next()).toBeUndefined();
});
