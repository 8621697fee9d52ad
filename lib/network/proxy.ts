import { BlockList, isIP } from "node:net";
import { invalid } from "@/lib/model/error";

const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** Upper case wins, and an empty variable counts as unset, as in kubectl and Helm. */
function variable(name: string): string {
  return (process.env[name] || process.env[name.toLowerCase()] || "").trim();
}

export function hasProxyVariables(): boolean {
  return Boolean(variable("HTTPS_PROXY") || variable("HTTP_PROXY"));
}

/** `setting` names where the text is from. The text is never quoted, since it may hold a password. */
export function parseProxy(text: string, setting: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url?.hostname && /^(https?|socks5h?):$/.test(url.protocol)) return url;
  throw invalid(
    "bad-proxy",
    `${setting} is not the address of an HTTP, HTTPS or SOCKS5 proxy.`,
    "Write it like http://proxy.example.com:3128, and percent-encode a password in it.",
  );
}

/** `range` is an IP address, with or without a prefix length. */
function inRange(range: string, host: string): boolean {
  const [address = "", length] = range.split("/");
  const [family, longest] = isIP(address) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  const prefix = Number(length ?? longest);
  if (isIP(address) !== isIP(host) || !/^\d+$/.test(length ?? "0") || prefix > longest) return false;
  const list = new BlockList();
  list.addSubnet(address, prefix, family);
  return list.check(host, family);
}

/** Whether an entry of NO_PROXY covers an address. `example.com` has its subdomains, and `.example.com` only those. */
function covers(entry: string, { protocol, hostname, port }: URL): boolean {
  if (entry === "*") return true;
  const host = hostname.replace(/^\[|\]$/g, "");
  const [, name = entry, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  if (isIP(host)) return inRange(name, host);
  return /^\*?\./.test(name) ? host.endsWith(name.replace("*", "")) : host === name || host.endsWith(`.${name}`);
}

/**
 * The proxy that the environment names for an address, by the rules of kubectl and Helm. undici's EnvHttpProxyAgent
 * differs from them: it proxies loopback, and knows no ranges such as 10.0.0.0/8, which clusters rely on.
 */
export function proxyFor(url: URL): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  if (!proxy) return undefined;
  // A pod's own API server has a Service's address, which no proxy outside the cluster reaches.
  const direct = [...LOOPBACK, process.env.KUBERNETES_SERVICE_HOST ?? "", ...variable("NO_PROXY").split(/[\s,]+/)];
  return direct.some((entry) => entry && covers(entry.toLowerCase(), url)) ? undefined : parseProxy(proxy, name);
}
