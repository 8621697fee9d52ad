import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { OperationAdmission } from "@/lib/operations/runner/admission";
import { dropWhenStalled } from "@/lib/server/http/stalled";

function crowd(actors: string[]) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const queue = new OperationAdmission();
  const admitted: { label: string; leave(): void }[] = [];
  const entries = actors.map((actor, index) =>
    queue.enter(actor, () => {}).then((leave) => admitted.push({ label: `${actor} ${index}`, leave })),
  );
  return { queue, admitted, entries };
}

test("one actor's 50 operations go in order, and keep another's waiting for one turn only", async () => {
  const { admitted } = crowd([...Array(50).fill("pipeline"), "developer"]);
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toHaveLength(8);
  for (const { leave } of admitted) {
    leave();
    await vi.advanceTimersByTimeAsync(0);
  }
  const pipeline = Array.from({ length: 50 }, (_, index) => `pipeline ${index}`);
  expect(admitted.map(({ label }) => label)).toEqual(pipeline.toSpliced(9, 0, "developer 50"));
});

test("slow operations do not hold up the rest, and a server that stops refuses what has not started", async () => {
  const { queue, admitted, entries } = crowd(Array(17).fill("pipeline"));
  await vi.advanceTimersByTimeAsync(10_000);
  // Their turns are over already.
  for (const { leave } of admitted.slice(0, 8)) leave();
  await vi.advanceTimersByTimeAsync(0);
  expect(admitted).toHaveLength(16);
  queue.close();
  await expect(entries[16]).rejects.toMatchObject({ code: "server-unavailable" });
});

test("a client that stops reading is dropped, and one with nothing to read is not", async () => {
  const answers = new Map<string, ServerResponse>();
  const server = createServer((request, response) => {
    dropWhenStalled(response, 50);
    answers.set(request.url!, response);
    if (request.url === "/quiet") response.write("hello");
    else
      new Readable({
        read() {
          this.push(Buffer.alloc(65_536));
        },
      }).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const ask = (path: string) =>
    connect((server.address() as AddressInfo).port, "127.0.0.1")
      .on("error", () => {})
      .pause()
      .write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);

  ask("/quiet");
  await vi.waitFor(() => expect(answers.size).toBe(1), 30_000);
  ask("/endless");
  await vi.waitFor(() => expect(answers.get("/endless")?.destroyed).toBe(true), 30_000);
  expect(answers.get("/quiet")?.destroyed).toBe(false);
});
