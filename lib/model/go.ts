/** The link that Offshoot shows and shares. It outlasts sleep, and a change of the address. */
export function goPath(name: string): string {
  return `/go/${encodeURIComponent(name)}`;
}

/** Where a link such as `/go/NAME/cart?item=1` leads. Whatever follows the name, the host stays the environment's. */
export function destinationOf(address: string | null, link: string): string | undefined {
  if (!address || !/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const [, path = "", query = "", hash = ""] = /^\/go\/[^/?#]*([^?#]*)\??([^#]*)(.*)$/s.exec(link) ?? [];
  const url = new URL(address);
  if (path.length > 1) url.pathname = url.pathname.replace(/\/$/, "") + path;
  if (query) url.search = [url.search.slice(1), query].filter(Boolean).join("&");
  if (hash) url.hash = hash;
  return url.href;
}
