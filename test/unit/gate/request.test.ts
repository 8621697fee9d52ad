import { expect, test } from "vitest";
import { GatePasses, gateCheckToken } from "@/lib/access/gate-pass";
import { splitCredential } from "@/lib/server/gate/codes";
import { renderGatePage } from "@/lib/server/gate/pages";
import { formatAppAddress, parseAppAddress, readGateRequest, unambiguousPath } from "@/lib/server/gate/request";
import { forwardedHeaders } from "@/test/support/gate";

const [real, other] = ["https://shop.example.com/admin?a=1", "https://blog.example.com/webhooks"];

test.each<[string, string, Record<string, string>, string | undefined]>([
  ["Traefik's headers", "/gate", forwardedHeaders(real), real],
  ["not nginx's behind Traefik", "/gate", { ...forwardedHeaders(real), "x-original-url": other }, undefined],
  ["Traefik's beside a proxy's X-Original-URL", "/gate", { ...forwardedHeaders(real), "x-original-url": "/x" }, real],
  [
    "nginx's alone behind nginx",
    "/gate?host=shop.example.com",
    { ...forwardedHeaders(other), "x-original-url": real },
    real,
  ],
  ["not a Host that nginx did not route by", "/gate?host=shop.example.com", { "x-original-url": other }, undefined],
  [
    "Envoy's host and path alone behind Envoy",
    "/gate/admin?a=1",
    { ...forwardedHeaders(other), "x-original-url": other, host: "Shop.example.com." },
    real,
  ],
  ["no list of hosts", "/gate", { ...forwardedHeaders(real), "x-forwarded-host": "a.example, b.example" }, undefined],
  ["nothing without headers", "/gate", { host: "shop.example.com" }, undefined],
])("the gate believes %s", (_name, url, headers, judged) => {
  const request = readGateRequest({ url, method: "GET", headers });
  expect(request && formatAppAddress(request)).toBe(judged);
});

test.each([
  "/hook/../admin",
  "/hook/..",
  "/hook/./a",
  "/hook/%2e%2E/admin",
  "/hook/.%2e/admin",
  "/hook/..%2fadmin",
  "/hook%2F..%2Fadmin",
  "/hook/..;/admin",
  "/hook/..%5cadmin",
  "/hook/..\\admin",
  "/hook/%252e%252e/admin",
  "/hook/..%20/admin",
  "/hook/.%09./admin",
  "/hook/%c0%ae%c0%ae/admin",
  "/hook/%ef%bc%8e%ef%bc%8e/admin",
  "/hook/a%00",
  "/hook#/../admin",
  "//hook",
])("%s is under no public path", (target) => expect(unambiguousPath(target)).toBeUndefined());

test("an ordinary path is judged without its query", () => {
  expect(unambiguousPath("/.well-known/caf%C3%A9/a..b?next=/../x")).toBe("/.well-known/café/a..b");
});

test.each([
  ["/a?offshoot-code=x.y", "/a"],
  ["/a?&offshoot-code=x", "/a?"],
  ["/a?b=%2F+$&&offshoot-code=x", "/a?b=%2F+$&"],
  ["/a?offshoot-share=x&utm=1", "/a?utm=1"],
])("%s leads on to %s", (target, rest) => {
  expect(splitCredential(parseAppAddress(`https://a.example${target}`)!)?.rest.target).toBe(rest);
});

test("a pass is good for one installation, environment and use, until its time", async () => {
  const token = await gateCheckToken("key", { id: "one" }, 0);
  const wanted = { use: "check", audience: "one", now: 1000 } as const;
  const passes = new GatePasses("key");
  expect(await passes.open(token, wanted)).toBeDefined();
  expect(await new GatePasses("other").open(token, wanted)).toBeUndefined();
  for (const change of [{ audience: "two" }, { use: "cookie" as const }, { now: 36e5 }])
    expect(await passes.open(token, { ...wanted, ...change })).toBeUndefined();
});

test("an address stays text on the gate's pages", () => {
  expect(renderGatePage({ page: "opening", next: 'https://a.example/"><img src=x>' })).not.toContain("<img");
});
