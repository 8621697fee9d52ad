import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
import type { Dispatcher } from "undici";
import { hasProxyVariables, proxyFor } from "./proxy";

/** Browsers and curl take every name under `.localhost` for loopback, as RFC 6761 has it. Many resolvers know none. */
export const isUnderLocalhost = ({ hostname }: URL): boolean => hostname.endsWith(".localhost");

const lookupLocalhost: LookupFunction = (_, options, callback) => lookup("localhost", options, callback);

/** A dispatcher for `fetch` that follows the proxy variables. `ca` takes the place of the usual authorities. */
export async function createDispatcher(ca?: Buffer): Promise<Dispatcher> {
  // Loaded late, since most commands never need it.
  const { Agent, Pool, ProxyAgent } = await import("undici");
  return new Agent({
    factory(origin) {
      const url = new URL(origin);
      if (isUnderLocalhost(url)) return new Pool(origin, { connect: { ca, lookup: lookupLocalhost } });
      const proxy = proxyFor(url);
      if (!proxy) return new Pool(origin, { connect: { ca } });
      // Plain HTTP is not tunnelled, since proxies usually allow CONNECT only to port 443.
      return new ProxyAgent({ uri: proxy.href.replace(/^socks5h/, "socks5"), proxyTunnel: false, requestTls: { ca } });
    },
  });
}

/** Makes every `fetch` of this process follow the proxy variables, which Node's own ignores. */
export async function installProxies(): Promise<void> {
  if (!hasProxyVariables()) return;
  const { setGlobalDispatcher } = await import("undici");
  setGlobalDispatcher(await createDispatcher());
}
