/** People paste the address with a trailing slash, with /api/v1, or as the sign-in link. Undefined if it is none. */
export function readServerAddress(given: string): string | undefined {
  const url = /^\s*https?:\/\//i.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  return url && url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, "");
}
