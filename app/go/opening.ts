/** The proxy sets this on a request that a person made by opening the link. */
export const OPENED_HEADER = "x-offshoot-opened";

/** What browsers send with a request that they make in case it is wanted. */
const speculation = ["sec-purpose", "purpose", "x-purpose", "x-moz"];

export function isOpening({ method, headers }: Pick<Request, "method" | "headers">): boolean {
  if (method !== "GET" || (headers.get("sec-fetch-dest") ?? "document") !== "document") return false;
  return !speculation.some((name) => /prefetch|prerender|preview/i.test(headers.get(name) ?? ""));
}
