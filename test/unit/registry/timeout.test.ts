import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { qualifyImage } from "@/lib/kube/image-name";
import { withTimeout } from "@/lib/model/waiting";
import { ImageLookup } from "@/lib/sources/registry/client";

test("a registry that hangs is said not to have answered in time", async () => {
  const server = createServer(() => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const registry = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const lookup = new ImageLookup(qualifyImage(`${registry}/web:main`)!, [], () => false);
  expect(await lookup.ask(withTimeout(50, new AbortController().signal))).toMatchObject({
    state: "unknown",
    reason: `${registry} did not answer in time`,
  });
});
