import { createHash } from "node:crypto";
import type { RequestListener } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { qualifyImage } from "@/lib/kube/image-name";
import { ImageLookup } from "@/lib/sources/registry/client";
import { hasRegistry, LOGIN, startListener, startRegistry } from "@/test/support/registry";

const WRONG = btoa("ci:wrong");
const DIGEST = `sha256:${"a".repeat(64)}`;
const never = new AbortController().signal;

const ask = (image: string, logins: string[] = [], follows = true) =>
  new ImageLookup(qualifyImage(image), logins, () => follows).ask(never);

async function real(authentication: "none" | "basic" | "token") {
  const registry = await startRegistry(authentication);
  onTestFinished(registry.stop);
  return registry;
}

async function listener(answer: RequestListener) {
  const started = await startListener(answer);
  onTestFinished(started.stop);
  return started;
}

describe.skipIf(!hasRegistry)("the real registry", () => {
  it.each(["basic", "token"] as const)("with %s authentication names an image and an index", async (authentication) => {
    const { host, push } = await real(authentication);
    const [digest, index] = [await push("acme/shop:main"), await push("acme/shop:all", { index: true })];
    expect(await ask(`${host}/acme/shop:main`, [WRONG, LOGIN])).toEqual({ state: "found", digest });
    expect(await ask(`${host}/acme/shop:all`, [LOGIN])).toEqual({ state: "found", digest: index });
    expect(await ask(`${host}/acme/shop:gone@${digest}`, [LOGIN])).toEqual({ state: "found", digest });
    expect(await ask(`${host}/acme/shop:other`, [LOGIN])).toEqual({ state: "missing" });
    expect(await ask(`${host}/acme/new:main`, [LOGIN])).toEqual({ state: "missing" });
    expect(await ask(`${host}/acme/shop:main`, [WRONG])).toEqual({
      state: "unknown",
      reason: `${host} refuses the pull Secret's login`,
    });
    expect(await ask(`${host}/acme/shop:main`)).toMatchObject({ reason: expect.stringContaining("wants a login") });
  });

  it("is asked anonymously for a public image, with one token for all the asks", async () => {
    const { host, push, tokens } = await real("token");
    await push("public/shop:old");
    const lookup = new ImageLookup(qualifyImage(`${host}/public/shop:main`), [], () => true);
    expect(await lookup.ask(never)).toEqual({ state: "missing" });
    const digest = await push("public/shop:main");
    expect(await lookup.ask(never)).toEqual({ state: "found", digest });
    expect(tokens!.requests).toHaveLength(1);
  });

  it("is not believed that an image is missing from a repository that it does not show", async () => {
    const { host } = await real("none");
    expect((await ask(`${host}/private/shop:main`)).state).toBe("unknown");
  });

  it("gets no token from a realm that may not be asked", async () => {
    const { host, tokens } = await real("token");
    expect(await ask(`${host}/shop:main`, [LOGIN], false)).toMatchObject({ unnamed: `http://${tokens!.host}` });
    expect(tokens!.requests).toEqual([]);
  });
});

describe("a redirect to another host", () => {
  const redirecting = (to: string) =>
    listener(({ headers }, response) => {
      if (headers.authorization) response.writeHead(307, { location: `http://${to}/there` }).end();
      else response.writeHead(401, { "www-authenticate": 'Basic realm="registry"' }).end();
    });

  it("is followed only if that may be asked, and without the login", async () => {
    const other = await listener((_, response) => response.writeHead(200, { "docker-content-digest": DIGEST }).end());
    const image = `${(await redirecting(other.host)).host}/shop:main`;
    expect(await ask(image, [LOGIN], false)).toMatchObject({ state: "unknown", unnamed: `http://${other.host}` });
    expect(other.requests).toEqual([]);
    expect(await ask(image, [LOGIN])).toEqual({ state: "found", digest: DIGEST });
    expect(other.requests).toEqual([{ url: "/there", authorization: undefined }]);
  });

  it("does not get the login by a challenge of its own", async () => {
    const other = await listener(({ headers }, response) =>
      response.writeHead(401, { "www-authenticate": `Bearer realm="http://${headers.host}/token"` }).end(),
    );
    const first = await listener((_, response) => response.writeHead(302, { location: `http://${other.host}/` }).end());
    expect((await ask(`${first.host}/shop:main`, [LOGIN])).state).toBe("unknown");
    expect(other.requests).toEqual([{ url: "/", authorization: undefined }]);
  });
});

describe("a registry", () => {
  const type = { "content-type": "application/vnd.oci.image.manifest.v1+json" };

  it("that sends no digest has its manifest hashed", async () => {
    const { host } = await listener((_, response) => response.writeHead(200, type).end("{}"));
    const digest = `sha256:${createHash("sha256").update("{}").digest("hex")}`;
    expect(await ask(`${host}/shop:main`)).toEqual({ state: "found", digest });
  });

  it.each<[string, RequestListener]>([
    ["the status 503", (_, response) => response.writeHead(503).end()],
    ["an image's manifest", (_, response) => response.writeHead(200, { "docker-content-digest": "x" }).end("<html>")],
    ["larger than 4 MiB", (_, response) => response.writeHead(200, type).end(Buffer.alloc(5 << 20))],
    ["redirects more than", ({ url }, response) => response.writeHead(302, { location: url }).end()],
    ["not plain HTTPS", (_, response) => response.writeHead(302, { location: "data:,x" }).end()],
    ["cannot be reached", ({ socket }) => socket.destroy()],
  ])("that misbehaves gives no digest: %s", async (words, answer) => {
    const { host } = await listener(answer);
    expect(await ask(`${host}/shop:main`)).toEqual({ state: "unknown", reason: expect.stringContaining(words) });
  });
});
