import { describe, expect, it, vi } from "vitest";
import { rowOf, stateOf } from "@/lib/live/status";
import { Streams } from "@/lib/live/streams";
import type { StreamEvent } from "@/lib/model/stream";
import { head } from "./heads";

const snapshot: StreamEvent = { type: "snapshot", connection: { connected: true }, items: [] };
const row = (name: string, revision = 1): StreamEvent => ({
  type: "row",
  environment: rowOf(stateOf({ head: head({ name, revision }) })),
});

async function opened() {
  const clock = { time: 0, now: () => clock.time };
  const streams = new Streams(clock);
  const leaving = new AbortController();
  const ended = vi.fn();
  const stream = streams.open(undefined, snapshot, leaving.signal, ended);
  expect((await stream.next()).value).toBe(snapshot);
  return { clock, streams, stream, leaving, ended };
}

describe("a stream", () => {
  it("gives a slow reader only the newest of each row", async () => {
    const { streams, stream } = await opened();
    for (let revision = 1; revision <= 50; revision++) streams.publish(undefined, row("a", revision));
    streams.publish("other", row("other"));
    streams.publish(undefined, row("b"));
    expect([(await stream.next()).value, (await stream.next()).value]).toEqual([row("a", 50), row("b")]);
  });

  it("stays open however long nothing happens", async () => {
    const { clock, streams, stream } = await opened();
    const next = stream.next();
    clock.time += 3_600_000;
    streams.publish(undefined, row("a"));
    expect((await next).value).toEqual(row("a"));
  });

  it("drops a reader that has stopped reading", async () => {
    const { clock, streams, stream, ended } = await opened();
    streams.publish(undefined, row("a"));
    clock.time += 31_000;
    streams.publish(undefined, row("b"));
    expect(ended).toHaveBeenCalledOnce();
    expect((await stream.next()).done).toBe(true);
  });

  it("ends, and holds nothing, when its reader leaves", async () => {
    const { streams, stream, leaving, ended } = await opened();
    const next = stream.next();
    leaving.abort();
    expect((await next).done).toBe(true);
    expect(ended).toHaveBeenCalledOnce();
    expect(streams.topics()).toEqual([]);
  });
});
