import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { OffshootError } from "@/lib/model/error";

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1\])$/i.test(host) || (isIPv4(host) && host.startsWith("127."));
}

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
export function checkSameOrigin(method: string, headers: IncomingHttpHeaders): void {
  if (["GET", "HEAD", "OPTIONS"].includes(method)) return;
  const { origin, host = "", "sec-fetch-site": site = "none" } = headers;
  const ownOrigin = origin === undefined || origin.toLowerCase().replace(/^https?:\/\//, "") === host.toLowerCase();
  if (ownOrigin && (site === "same-origin" || site === "none")) return;
  throw new OffshootError({
    class: "forbidden",
    code: "cross-site",
    message: "A page of another site may not change anything here.",
    fix: "Use the dashboard, the command line or a script.",
  });
}
