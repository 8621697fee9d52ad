import type { NextAuthOptions } from "next-auth";
import type { OAuthConfig } from "next-auth/providers/oauth";
import type { Endpoints } from "@/lib/access/provider";
import type { Session } from "@/lib/access/person";
import { runtime, type Provider } from "@/lib/server/runtime";
import { cookie } from "./session-cookie";

const TIMEOUT_MS = 10_000;
/** How long somebody may take at the provider. */
const ATTEMPT_SECONDS = 15 * 60;

function oauth(provider: Provider, endpoints: Endpoints): OAuthConfig<Session> {
  const isOpenId = endpoints.keys !== undefined;
  return {
    id: provider.type,
    name: provider.name,
    clientId: provider.clientId,
    clientSecret: provider.clientSecret,
    type: "oauth",
    issuer: endpoints.issuer,
    authorization: { url: endpoints.authorization, params: { scope: endpoints.scope } },
    token: { url: endpoints.token },
    jwks_endpoint: endpoints.keys,
    idToken: isOpenId,
    checks: isOpenId ? ["pkce", "state", "nonce"] : ["pkce", "state"],
    client: {
      token_endpoint_auth_method: endpoints.secretIn,
      id_token_signed_response_alg: endpoints.algorithm ?? "RS256",
    },
    httpOptions: { timeout: TIMEOUT_MS, agent: provider.agent },
    userinfo: {
      url: endpoints.userinfo,
      async request({ client, tokens }) {
        // GitHub refuses with 200 and an error in the body.
        if (!tokens.access_token) throw new Error(`The provider gave no access token: ${String(tokens.error)}`);
        if (!isOpenId) return provider.admit({ accessToken: tokens.access_token });
        // The ID token has been verified by now, and this checks that `userinfo` speaks of the same person.
        const set = tokens as Exclude<Parameters<typeof client.userinfo>[0], string>;
        return provider.admit({
          idToken: set.claims(),
          userinfo: endpoints.userinfo ? await client.userinfo(set) : {},
        });
      },
    },
    profile: ({ id, name }) => ({ id, name }),
  };
}

function logFailure(code: string, details: Error | { error: Error }): void {
  // A cookie that has run out is no fault of the server.
  if (code === "JWT_SESSION_ERROR") return;
  const { message } = "error" in details ? details.error : details;
  runtime().log.warn({ code, reason: String(message).slice(0, 300) }, "A sign-in failed");
}

/** Made for each request, because the provider, the secret and the cookies' names are known only at run time. */
export function authOptions(endpoints: Endpoints | undefined): NextAuthOptions {
  const { provider, cookies } = runtime().auth;
  const shortLived = (purpose: "state" | "verifier" | "nonce"): ReturnType<typeof cookie> => {
    const made = cookie(purpose);
    Object.assign(made.options, { maxAge: ATTEMPT_SECONDS });
    return made;
  };
  return {
    providers: provider && endpoints ? [oauth(provider, endpoints)] : [],
    secret: cookies.secret,
    session: { strategy: "jwt", maxAge: cookies.seconds },
    cookies: {
      sessionToken: cookie("session"),
      csrfToken: cookie("csrf"),
      callbackUrl: cookie("callback"),
      state: shortLived("state"),
      pkceCodeVerifier: shortLived("verifier"),
      nonce: shortLived("nonce"),
    },
    callbacks: { jwt: ({ token, profile }) => (profile ? { ...profile } : token) },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    logger: { error: logFailure, warn: (code) => runtime().log.debug({ code }, "next-auth warns") },
  };
}
