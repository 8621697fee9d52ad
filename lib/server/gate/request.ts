import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { plainHost } from "@/lib/stack/confine/host-claims";

/** An address of an application. `port` has its colon, and `target` is the path and query exactly as they were sent. */
export interface AppAddress {
  secure: boolean;
  host: string;
  port: string;
  target: string;
}

/** The request that an ingress controller asks about. */
export interface GateRequest extends AppAddress {
  controller: "traefik" | "nginx" | "envoy";
  method: string;
  headers: IncomingHttpHeaders;
}

export const GATE_PATH = /^\/gate($|[/?])/;

function addressOf(scheme: unknown, authority: unknown, target: unknown): AppAddress | undefined {
  const [, host, port = ""] = /^([\w.-]{1,254})(:\d{1,5})?$/.exec(String(authority ?? "")) ?? [];
  if (!host || typeof target !== "string" || !/^\/[!-~\x80-\xff]*$/.test(target)) return undefined;
  return { secure: scheme === "https" || scheme === "wss", host: plainHost(host), port, target };
}

/** Unlike `URL`, this leaves the path as it is. */
export function parseAppAddress(text: unknown): AppAddress | undefined {
  const [, scheme, authority, target] = /^(https?):\/\/([^/]*)(.*)$/.exec(String(text)) ?? [];
  return addressOf(scheme, authority, target || "/");
}

export function formatAppAddress({ secure, host, port, target }: AppAddress): string {
  return `${secure ? "https" : "http"}://${host}${port}${target}`;
}

/**
 * Each controller passes on the client's own copies of another controller's headers. So the form of the gate's address,
 * which only the operator chooses, says which headers count.
 */
export function readGateRequest(
  incoming: Pick<IncomingMessage, "url" | "method" | "headers">,
): GateRequest | undefined {
  const { url = "", headers } = incoming;
  const asked = (controller: GateRequest["controller"], method: unknown, at?: AppAddress): GateRequest | undefined =>
    at && Object.assign(at, { controller, method: String(method ?? "GET"), headers });
  const scheme = headers["x-forwarded-proto"];
  if (url.startsWith("/gate/")) return asked("envoy", incoming.method, addressOf(scheme, headers.host, url.slice(5)));

  const original = parseAppAddress(headers["x-original-url"]);
  const routedHost = /^\/gate\?host=(.*)$/.exec(url)?.[1];
  if (routedHost !== undefined) {
    // nginx routes by the request line's host, if that has one, and builds X-Original-URL from the Host header.
    return original?.host === plainHost(routedHost)
      ? asked("nginx", headers["x-original-method"], original)
      : undefined;
  }
  // This may be an nginx that was given Traefik's address, and then the client wrote all of the headers below.
  if (/^https?:/.test(String(headers["x-original-url"]))) return undefined;
  const address = addressOf(scheme, headers["x-forwarded-host"], headers["x-forwarded-uri"]);
  return asked("traefik", headers["x-forwarded-method"], address);
}

/** Whether the caller can show a page. */
export function wantsPage({ method, headers }: GateRequest): boolean {
  return method === "GET" && (headers.accept?.includes("text/html") ?? false);
}

/** Whether a browser is loading a document. Over plain HTTP it sends no `Sec-Fetch-Mode`. */
export function isNavigation({ headers }: GateRequest): boolean {
  return headers["sec-fetch-mode"] === "navigate" || headers["upgrade-insecure-requests"] === "1";
}

export function cookieIn({ headers }: GateRequest, name: string): string | undefined {
  const pair = headers.cookie?.split(/; ?/).find((each) => each.startsWith(`${name}=`));
  return pair?.slice(name.length + 1);
}

/** The decoded path, or undefined if a proxy or an application could take it for another one. */
export function unambiguousPath(target: string): string | undefined {
  const [path = ""] = target.split("?", 1);
  if (!/^[\w/.~!$&'()*+,=:@%-]*$/.test(path) || /\/\/|%2f/i.test(path)) return undefined;
  try {
    const decoded = decodeURIComponent(path);
    const isTricky = /[\\;%?#\p{C}]|\/\.[.\s]*(\/|$)/u.test(decoded) || decoded.normalize("NFKC") !== decoded;
    return isTricky ? undefined : decoded;
  } catch {
    return undefined;
  }
}
