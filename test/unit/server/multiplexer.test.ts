import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Readable, type Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Multiplexer } from "@/lib/network/multiplexer";

function joined(accept: (connection: Duplex, port: string) => void) {
  const client: Multiplexer = new Multiplexer((frame) => nextTurn().then(() => server.receive(frame)));
  const server = new Multiplexer((frame) => nextTurn().then(() => client.receive(frame)), accept);
  return { client, server };
}

test("a connection that is not read takes little from its source, holds up no other, and loses nothing", async () => {
  let taken = 0;
  function* chunks() {
    for (; taken < 500; taken++) yield Buffer.alloc(32_768, taken);
  }
  const { client } = joined((connection, port) =>
    (port === "echo" ? connection : Readable.from(chunks())).pipe(connection),
  );
  const unread = client.open("flood").end();
  const bytes = randomBytes(4_000_000);
  const echo = client.open("echo");
  Readable.from(Array.from({ length: 100 }, (_, at) => bytes.subarray(at * 40_000, (at + 1) * 40_000))).pipe(echo);
  expect((await buffer(echo)).equals(bytes)).toBe(true);
  expect(taken).toBeLessThan(40);
  expect((await buffer(unread)).length).toBe(500 * 32_768);
});

test("a connection that fails says why on the other side, and is forgotten on both", async () => {
  const { client, server } = joined((connection) => connection.destroy(new Error("Nothing listens.")));
  await expect(buffer(client.open("80"))).rejects.toThrow("Nothing listens.");
  await nextTurn();
  expect([client.size, server.size]).toEqual([0, 0]);
});

test("a sender that ignores the window loses its connection", async () => {
  const accepted: Duplex[] = [];
  const { server } = joined((connection) => accepted.push(connection));
  server.receive({ channel: 10, data: Buffer.from("\0\0\0\x0180") });
  const failed = once(accepted[0]!, "error");
  for (let sent = 0; sent < 20; sent++)
    server.receive({ channel: 11, data: Buffer.concat([Buffer.from([0, 0, 0, 1]), Buffer.alloc(65_536)]) });
  expect(String(await failed)).toContain("window");
});
