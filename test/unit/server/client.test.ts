import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { httpOffshoot } from "@/lib/client/http";

/** Stands where a proxy or another program would, between the client and Offshoot. */
async function listening(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each(["", "/", "/api/v1/", "/?token=abc", "\n"])("the address may end in %j", async (ending) => {
  const origin = await listening(({ url, headers }, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify([url, headers.authorization])),
  );
  const client = httpOffshoot({ baseUrl: origin + ending, token: "secret\r\n" });
  expect(await client.status("a/b?c")).toEqual(["/api/v1/environments/a%2Fb%3Fc", "Bearer secret"]);
});

test("an address or a name that cannot work is refused before anything is sent", async () => {
  expect(() => httpOffshoot({ baseUrl: "localhost:3000" })).toThrow("is not a server's address");
  const client = httpOffshoot({ baseUrl: await listening((_, response) => response.end()) });
  await expect(client.start({ type: "teardown", name: ".." })).rejects.toMatchObject({ code: "bad-name" });
});

test.each([
  [200, "not-offshoot"],
  [302, "not-offshoot"],
  [404, "not-offshoot"],
  [413, "request-too-large"],
  [502, "server-unreachable"],
])("a page with status %i from something else is reported as %s", async (status, code) => {
  const baseUrl = await listening((_, response) =>
    response.writeHead(status, { "content-type": "text/html", location: "/login" }).end("<html>"),
  );
  await expect(httpOffshoot({ baseUrl }).overview()).rejects.toMatchObject({ code });
});

test("a connection that falls silent is given up and made again", async () => {
  const snapshot = { type: "snapshot", connection: { connected: true } };
  const baseUrl = await listening((_, response) =>
    response.setHeader("content-type", "text/event-stream").write(`data: ${JSON.stringify(snapshot)}\n\n`),
  );
  let snapshots = 0;
  const client = httpOffshoot({ baseUrl, silenceMilliseconds: 200 });
  for await (const event of client.events(undefined, new AbortController().signal)) {
    if (event.type === "snapshot" && ++snapshots === 2) break;
  }
  expect(snapshots).toBe(2);
});

test("a stream that is refused ends with the refusal and is not tried again", async () => {
  const refusal = { type: "about:blank", title: "", status: 401, detail: "No.", code: "bad-token", fix: "Sign in." };
  const baseUrl = await listening((_, response) => response.writeHead(401).end(JSON.stringify(refusal)));
  const events = httpOffshoot({ baseUrl }).events(undefined, new AbortController().signal);
  await expect(events[Symbol.asyncIterator]().next()).rejects.toMatchObject({ class: "unauthenticated" });
});
