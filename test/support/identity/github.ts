import { createHash, randomUUID } from "node:crypto";
import type { RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { client, loginForm, type Setup } from "./local-provider";

/** So small that every list has several pages. */
const PAGE_SIZE = 1;

/** GitHub Enterprise Server's OAuth flow, and the four routes of its API that say who somebody is. */
export function githubListener({ url, redirect, accounts }: Setup): RequestListener {
  const grants = new Map<string, { account: string; query: URLSearchParams }>();
  const tokens = new Map<string, { account: string; scopes: string[] }>();

  function exchange(form: URLSearchParams) {
    const grant = grants.get(form.get("code")!);
    grants.delete(form.get("code")!);
    if (form.get("client_id") !== client.id || form.get("client_secret") !== client.secret)
      return { error: "incorrect_client_credentials" };
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    if (grant?.query.get("code_challenge") !== challenge) return { error: "bad_verification_code" };
    const [token, scopes] = [`gho_${randomUUID()}`, grant.query.get("scope")!.split(" ")];
    tokens.set(token, { account: grant.account, scopes });
    return { access_token: token, scope: scopes.join(","), token_type: "bearer" };
  }

  function read(path: string, { account, scopes }: { account: string; scopes: string[] }) {
    const { email, verified = true, groups = [], username = account } = accounts[account]!;
    if (path === "/user") return { id: Object.keys(accounts).indexOf(account) + 1, login: username, email };
    if (path === "/user/emails" && scopes.includes("user:email"))
      return email ? [{ email, verified, primary: true, visibility: "private" }] : [];
    if (!scopes.includes("read:org")) return undefined;
    const parts = groups.map((group) => group.split("/"));
    if (path === "/user/orgs") return [...new Set(parts.map(([login]) => login))].map((login) => ({ login }));
    const teams = parts.flatMap(([login, slug]) => (slug ? { slug, name: "A team", organization: { login } } : []));
    return path === "/user/teams" ? teams : undefined;
  }

  return async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, url);
    const form = new URLSearchParams(await text(request));
    const json = (value: unknown, status = 200) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

    if (pathname === "/login/oauth/authorize") {
      if (query.get("redirect_uri") !== redirect) return json({ error: "redirect_uri_mismatch" }, 400);
      if (request.method === "GET") return void response.setHeader("content-type", "text/html").end(loginForm);
      const code = randomUUID();
      grants.set(code, { account: form.get("account")!, query });
      const back = new URLSearchParams({ code, state: query.get("state")!, iss: `${url}/login/oauth` });
      return void response.writeHead(302, { location: `${redirect}?${back}` }).end();
    }
    // It answers in JSON only when asked to, and refuses with 200.
    if (pathname === "/login/oauth/access_token")
      return request.headers.accept?.includes("application/json") ? json(exchange(form)) : void response.end("error=");

    const token = tokens.get(request.headers.authorization?.split(" ")[1] ?? "");
    if (!token) return json({ message: "Bad credentials" }, 401);
    const found = read(pathname.replace(/^\/api\/v3/, ""), token);
    if (!found || !pathname.startsWith("/api/v3/")) return json({ message: "Not Found" }, 404);
    if (!Array.isArray(found)) return json(found);
    const page = Number(query.get("page") ?? 1);
    if (found.length > page * PAGE_SIZE) response.setHeader("link", `<${url}${pathname}?page=${page + 1}>; rel="next"`);
    json(found.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE));
  };
}
