import { createServer, get } from "node:http";
import { createServer as createTlsServer, get as getTls } from "node:https";
import { text } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { fetchFailure } from "@/lib/model/error";
import { EnvironmentAgent } from "@/lib/network/agents";
import { createDispatcher } from "@/lib/network/dispatcher";
import { proxyFor } from "@/lib/network/proxy";
import {
  certificateFor,
  listenForTest,
  proxyVariables,
  startForwardProxy,
  startSocksProxy,
} from "@/test/support/forward-proxy";

afterEach(() => void vi.unstubAllEnvs());

function setVariables(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(proxyVariables(variables))) vi.stubEnv(name, value);
}

test.each([
  ["https://forge.test", "", true],
  ["http://forge.test", "", false],
  ["https://localhost:6443", "", false],
  ["https://shop.localhost", "", false],
  ["https://127.0.0.2:6443", "", false],
  ["https://[::1]:6443", "", false],
  ["https://forge.test", "a.test,*", false],
  ["https://git.forge.test", "a.test, Forge.test", false],
  ["https://myforge.test", "forge.test", true],
  ["https://git.forge.test", "*.forge.test", false],
  ["https://forge.test", ".forge.test", true],
  ["https://forge.test", "forge.test:443", false],
  ["https://forge.test:8443", "forge.test:443", true],
  ["https://192.0.2.7:6443", "192.0.2.0/24", false],
  ["https://192.0.2.7:6443", "192.0.2.7:6443", false],
  ["https://192.0.2.7", "192.0.2.128/25,2.7,192.0.2.0/99,192.0.2.0/,::/0", true],
  ["https://[2001:db8::1]", "2001:db8::/32", false],
  ["https://[2001:db8::1]:6443", "[2001:db8:0::1]:6443", false],
])("with HTTPS_PROXY, %s and NO_PROXY=%j is proxied: %s", (address, NO_PROXY, proxied) => {
  setVariables({ HTTPS_PROXY: "proxy.test:3128", NO_PROXY });
  expect(proxyFor(new URL(address))?.href).toBe(proxied ? "http://proxy.test:3128/" : undefined);
});

test("a pod reaches its own API server directly, and the variables may be in lower case", () => {
  setVariables({ https_proxy: "proxy.test", no_proxy: "forge.test", KUBERNETES_SERVICE_HOST: "192.0.2.1" });
  const hosts = ["192.0.2.1", "192.0.2.2", "forge.test"];
  expect(hosts.filter((host) => proxyFor(new URL(`https://${host}`)))).toEqual(["192.0.2.2"]);
});

const tls = certificateFor("forge.test", "127.0.0.1");

async function servers() {
  const plain = await listenForTest(createServer((_request, response) => response.end("plain")));
  const secure = await listenForTest(createTlsServer(tls, (_request, response) => response.end("secure")));
  return { plain, secure };
}

async function byFetch(address: string) {
  const dispatcher = await createDispatcher(Buffer.from(tls.cert));
  onTestFinished(() => dispatcher.destroy());
  return (await fetch(address, { dispatcher } as RequestInit)).text();
}

const byAgent = (address: string) =>
  new Promise<string>((resolve, reject) => {
    const options = { agent: new EnvironmentAgent(), ca: tls.cert };
    (address.startsWith("https") ? getTls : get)(address, options, (answer) => resolve(text(answer))).on(
      "error",
      reject,
    );
  });

test.each([byFetch, byAgent])(
  "requests %o go through a proxy that wants a password, but not to loopback",
  async (ask) => {
    const [{ plain, secure }, proxy] = await Promise.all([servers(), startForwardProxy("user:p@ss")]);
    const address = `http://user:p%40ss@${proxy.host}`;
    setVariables({ HTTPS_PROXY: address, HTTP_PROXY: address });
    expect(await ask(`https://forge.test:${secure}/`)).toBe("secure");
    expect(await ask(`http://forge.test:${plain}/a?b`)).toBe("plain");
    expect(await ask(`https://127.0.0.1:${secure}/`)).toBe("secure");
    expect(proxy.asked).toEqual([`CONNECT forge.test:${secure}`, `GET http://forge.test:${plain}/a?b`]);
    await expect(ask(`https://other.test:${secure}/`).catch(fetchFailure)).resolves.toMatch(/does not match/);
  },
);

test.each([byFetch, byAgent])("requests %o leave names to a SOCKS5 proxy", async (ask) => {
  const [{ secure }, proxy] = await Promise.all([servers(), startSocksProxy()]);
  setVariables({ HTTPS_PROXY: `socks5://${proxy.host}` });
  expect([await ask(`https://forge.test:${secure}/`), proxy.asked]).toEqual(["secure", ["forge.test"]]);
});

test("a proxy that refuses, or is no address, is named as the cause without its password", async () => {
  const proxy = await startForwardProxy("user:right");
  setVariables({ HTTPS_PROXY: `http://user:wrong@${proxy.host}` });
  expect(await byFetch("https://forge.test/").catch(fetchFailure)).toMatch(/^Proxy response \(407\)/);
  setVariables({ HTTPS_PROXY: "ftp://user:hunter2@proxy.test" });
  expect(await byFetch("https://forge.test/").catch(fetchFailure)).toBe(
    "HTTPS_PROXY is not the address of an HTTP, HTTPS or SOCKS5 proxy.",
  );
});
