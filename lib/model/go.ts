import type { EnvironmentDetail } from "./environment";

/** `/go/NAME`, perhaps `~` and the label of one of the project's `links`, and then what is the application's. */
const LINK = /^\/go\/([^/?#~]+)(?:~([^/?#]*))?([^?#]*)(?:\?([^#]*))?(.*)$/s;

/** The link that Offshoot shows and shares. It outlasts sleep, and a change of the address. */
export function goPath(name: string, label?: string): string {
  return `/go/${encodeURIComponent(name)}${label === undefined ? "" : `~${encodeURIComponent(label)}`}`;
}

/** The part of a link that names the environment. Undefined for any other address. */
export function goPageOf(link: string): string | undefined {
  const name = LINK.exec(link)?.[1];
  return name && `/go/${name}`;
}

type Linked = Pick<EnvironmentDetail, "url" | "links">;

/** Where a link such as `/go/NAME/cart?item=1` leads. What follows the name is kept as it is, and cannot change the host. */
export function destinationOf({ url, links }: Linked, link: string): string | undefined {
  const [, , label, path = "", query, hash = ""] = LINK.exec(link) ?? [];
  const address =
    label === undefined ? url : Object.entries(links).find(([each]) => encodeURIComponent(each) === label)?.[1];
  if (!address || !/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const own = new URL(address);
  const base = own.href.replace(/[?#].*/s, "");
  const queries = [own.search.slice(1) || undefined, query].filter((each) => each !== undefined);
  const search = queries.length > 0 ? `?${queries.join("&")}` : "";
  return (path.length > 1 ? base.replace(/\/$/, "") + path : base) + search + (hash || own.hash);
}

/** The application is opened once it is ready. Another link, such as one to its logs, waits only for a wake. */
export function isReachable({ status, operations }: EnvironmentDetail, link: string): boolean {
  if (status === "ready" || LINK.exec(link)?.[2] === undefined) return status === "ready";
  return status === "failed" || (/^(deploying|waiting)$/.test(status) && operations[0]?.type !== "wake");
}
