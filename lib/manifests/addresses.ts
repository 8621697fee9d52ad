/** `git@host:path` as a URL. */
function asUrl(address: string): URL | undefined {
  const text = address.includes("://") ? address : address.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/");
  // Only HTTP has a query. To SSH, what follows a question mark is more of the path.
  const path = text.replace(/^(https?:[^?#]*)\?\S*$/i, "$1");
  // A server may read these as a way up, which a URL's own rules do not.
  if (/%(2e|2f|5c|25)|[\\;\s]/i.test(path) || /\/\.\.(\/|$)/.test(path) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  return /^(https?|ssh|oci):$/.test(url.protocol) && /^[\w[]/.test(url.host) && !url.password ? url : undefined;
}

export function isAddress(text: string): boolean {
  return asUrl(text) !== undefined;
}

function segmentsOf(url: URL): string[] {
  return url.pathname.split("/").flatMap((segment) => segment.replace(/\.git$/, "") || []);
}

/** Whether an address is `allowed` itself or lies below it. Only whole segments count. */
export function isUnder(address: string, allowed: string): boolean {
  const [url, base] = [asUrl(address), asUrl(allowed)];
  if (!url || !base || url.protocol !== base.protocol || url.host.toLowerCase() !== base.host.toLowerCase())
    return false;
  const segments = segmentsOf(url);
  return url.username === base.username && segmentsOf(base).every((segment, index) => segment === segments[index]);
}

/** For messages: an address may have been written with a token in it. */
export function withoutCredentials(address: string): string {
  return address.replace(/(https?|oci):\/\/[^/]*@/i, "$1://");
}

/** The entry of `allow.addresses` that admits just this address, if any can. */
export function allowAddress(address: string): { addresses: string[] } | undefined {
  const entry = withoutCredentials(address).replace(/[?#].*/s, "");
  return isUnder(address, entry) ? { addresses: [entry] } : undefined;
}

/**
 * Fetches a repository whose address a branch chose. A redirect could lead anywhere, so `fetch` must follow none. GitLab
 * answers with one where an address lacks its .git, so that spelling is tried next. The first failure is the one thrown.
 */
export function withGitSuffixIfNeeded<T>(address: string, fetch: (address: string) => Promise<T>): Promise<T> {
  return fetch(address).catch((error: unknown) => {
    if (!/^https?:\/\/[^/]+\/[^/]/i.test(address) || /\.git\/?$/.test(address)) throw error;
    return fetch(address.replace(/\/?$/, ".git")).catch(() => Promise.reject(error));
  });
}
