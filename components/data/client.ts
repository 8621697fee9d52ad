import { httpOffshoot } from "@/lib/client/http";

/** The server that sent this page. Only handlers, effects and queries in the browser call it. */
export const offshoot = httpOffshoot({
  baseUrl: typeof location === "undefined" ? "" : location.origin,
  doubleClickMilliseconds: 500,
});
