import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { isLoopback } from "@/lib/network/loopback";
import { OffshootError } from "@/lib/model/error";

/**
 * A page elsewhere can point its own name at 127.0.0.1, and only this header gives it away. Any port will do, since
 * a tunnel changes it. Names under `localhost` will not: environments' pages live there.
 */
export function checkHost(header: string = ""): void {
  if (isLoopback(header.replace(/:\d{1,5}$/, ""))) return;
  throw new OffshootError({
    class: "forbidden",
    code: "bad-host",
    message: `This server does not answer to the name ${JSON.stringify(header.slice(0, 200))}.`,
    fix: "Open it at localhost or 127.0.0.1.",
  });
}

/**
 * `SameSite` is not enough, because every port of localhost is the same site. A caller that sends neither of these
 * headers is not a browser, and holds its cookie on purpose.
 */
export function checkSameOrigin(method: string, headers: IncomingHttpHeaders, publicOrigin?: string): void {
  if (["GET", "HEAD", "OPTIONS"].includes(method)) return;
  const { origin, host = "", "sec-fetch-site": site = "none" } = headers;
  const own = publicOrigin ? [publicOrigin] : ["http", "https"].map((scheme) => `${scheme}://${host.toLowerCase()}`);
  const ownOrigin = origin === undefined || own.includes(origin.toLowerCase());
  if (ownOrigin && (site === "same-origin" || site === "none")) return;
  throw new OffshootError({
    class: "forbidden",
    code: "cross-site",
    message: "A page of another site may not change anything here.",
    fix: `Use the dashboard${publicOrigin ? ` at ${publicOrigin}` : ""}, the command line or a script.`,
  });
}

/** Each proxy adds its own caller at the end of X-Forwarded-For. What stands before that, the caller wrote. */
export function callerAddress({ headers, socket }: IncomingMessage, proxies: number): string {
  const added = proxies > 0 ? String(headers["x-forwarded-for"]).split(",").at(-proxies)?.trim() : undefined;
  const address = added?.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3");
  return address && isIP(address) ? address : (socket.remoteAddress ?? "");
}
