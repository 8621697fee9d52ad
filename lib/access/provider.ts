import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { fetchFailure, invalid, OffshootError } from "@/lib/model/error";
import type { SignInConfig } from "@/lib/config/access";

const TIMEOUT_MS = 10_000;

/** What an OAuth client needs to know of a provider. */
export interface Endpoints {
  issuer: string;
  authorization: string;
  token: string;
  /** These two are OpenID Connect's, which GitHub does not speak. */
  userinfo?: string;
  keys?: string;
  scope: string;
  secretIn: "client_secret_basic" | "client_secret_post";
  algorithm?: string;
}

const Address = z.url({ protocol: /^https?$/ });
const Words = z.array(z.string()).nullish();
const Discovery = z.object({
  issuer: z.string(),
  authorization_endpoint: Address,
  token_endpoint: Address,
  userinfo_endpoint: Address.nullish(),
  jwks_uri: Address,
  scopes_supported: Words,
  token_endpoint_auth_methods_supported: Words,
  id_token_signing_alg_values_supported: Words,
});

function providerError(message: string, fix: string): OffshootError {
  return new OffshootError({ class: "unavailable", code: "provider-failed", message, fix });
}

const CHECK_URL = "Check signIn.url in offshoot.yaml, and that the server reaches it.";

function reach(address: string, request: RequestInit): Promise<Response> {
  return fetch(address, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: Error) => {
    const reason = fetchFailure(error);
    const advice = /certificate/i.test(reason) ? " Name a private authority's file in NODE_EXTRA_CA_CERTS." : "";
    throw providerError(`${address} cannot be reached: ${reason || "no answer"}.`, CHECK_URL + advice);
  });
}

export async function askProvider<T>(
  address: string,
  shape: z.ZodType<T>,
  headers: Record<string, string> = {},
): Promise<{ value: T; headers: Headers }> {
  const response = await reach(address, { headers: { accept: "application/json", ...headers } });
  const parsed = shape.safeParse(await response.json().catch(() => undefined));
  if (response.ok && parsed.success) return { value: parsed.data, headers: response.headers };
  const answer = response.ok ? "with something that is not the expected document" : `with ${response.status}`;
  throw providerError(`${address} answered ${answer}.`, CHECK_URL);
}

export function clientSecretOf({ clientSecretEnv }: SignInConfig): string {
  const secret = process.env[clientSecretEnv]?.trim();
  if (secret) return secret;
  throw invalid(
    "no-client-secret",
    `${clientSecretEnv} is not set, and signIn.clientSecretEnv names it.`,
    "Set it to the secret that the identity provider gave for this client.",
  );
}

/**
 * Keycloak offers every scope of its realm, and refuses a sign-in that asks for one that this client was not given.
 * A request with no user and `prompt=none` shows that: it comes back with `invalid_scope`, not `login_required`.
 */
async function refusesGroups(endpoint: string, { clientId, type }: SignInConfig, origin: string): Promise<boolean> {
  const random = randomBytes(32).toString("base64url");
  const address = new URL(endpoint);
  const query = {
    client_id: clientId,
    redirect_uri: `${origin}/api/auth/callback/${type}`,
    response_type: "code",
    scope: "openid groups",
    prompt: "none",
    state: random,
    code_challenge: random,
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
  // Only browsers may be able to reach this endpoint. The offer then stands.
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    () => undefined,
  );
  await response?.body?.cancel();
  return URL.parse(response?.headers.get("location") ?? "")?.searchParams.get("error") === "invalid_scope";
}

/** Each such request is a failed sign-in in the provider's log, so its answer is kept for a while. */
const groupsRefusals = new LRUCache<SignInConfig, boolean, { endpoint: string; origin: string }>({
  max: 1,
  ttl: 10 * 60_000,
  fetchMethod: (signIn, _stale, { context }) => refusesGroups(context.endpoint, signIn, context.origin),
});

/** `origin` is where people sign in. Without it, the provider is not asked whether this client may have `groups`. */
export async function endpointsOf(signIn: SignInConfig, origin?: string): Promise<Endpoints> {
  const { type, url, scopes } = signIn;
  if (type === "github") {
    const issuer = `${url}/login/oauth`;
    const addresses = { issuer, authorization: `${issuer}/authorize`, token: `${issuer}/access_token` };
    // GitHub has no discovery document to show that it is up. Any answer but a failure of its own does.
    const { status } = await reach(addresses.authorization, { method: "HEAD", redirect: "manual" });
    if (status >= 500) throw providerError(`${addresses.authorization} answered with ${status}.`, CHECK_URL);
    return { ...addresses, scope: "read:org user:email", secretIn: "client_secret_post" };
  }
  const { value: found } = await askProvider(`${url}/.well-known/openid-configuration`, Discovery);
  if (found.issuer.replace(/\/+$/, "") !== url) {
    const message = `The provider at ${url} calls itself ${JSON.stringify(found.issuer.slice(0, 200))}.`;
    throw providerError(message, "Write exactly its issuer in signIn.url. One that serves many tenants will not do.");
  }
  const isOffered = type === "oidc" && !scopes && found.scopes_supported?.includes("groups");
  const isRefused =
    isOffered &&
    origin &&
    (await groupsRefusals.fetch(signIn, { context: { endpoint: found.authorization_endpoint, origin } }));
  const groups = isOffered && !isRefused ? ["groups"] : [];
  const algorithms = found.id_token_signing_alg_values_supported?.filter((name) => /^(RS|PS|ES|Ed)/.test(name));
  const takesBasic = found.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
  return {
    issuer: found.issuer,
    authorization: found.authorization_endpoint,
    token: found.token_endpoint,
    userinfo: found.userinfo_endpoint ?? undefined,
    keys: found.jwks_uri,
    scope: [...new Set(["openid", ...(scopes ?? ["email", "profile", ...groups])])].join(" "),
    secretIn: takesBasic ? "client_secret_basic" : "client_secret_post",
    algorithm: algorithms?.includes("RS256") ? "RS256" : algorithms?.[0],
  };
}

const TokenError = z.object({ error: z.string().optional(), error_description: z.string().optional() }).catch({});

/** Redeems a code that was never issued. A provider authenticates the client before it looks at that. */
async function refusesClient(signIn: SignInConfig, given: string, redirectUri: string): Promise<boolean> {
  const { token, secretIn } = await endpointsOf(signIn);
  async function redeem(secret: string): Promise<z.infer<typeof TokenError>> {
    const inBody = secretIn === "client_secret_post" && { client_id: signIn.clientId, client_secret: secret };
    const basic = btoa([signIn.clientId, secret].map(encodeURIComponent).join(":"));
    const form = { grant_type: "authorization_code", code: "none", redirect_uri: redirectUri, ...inBody };
    const headers = { accept: "application/json", ...(!inBody && { authorization: `Basic ${basic}` }) };
    const response = await reach(token, {
      method: "POST",
      headers,
      body: new URLSearchParams(form),
      redirect: "manual",
    });
    return TokenError.parse(await response.json().catch(() => undefined));
  }
  const answer = await redeem(given);
  // Gitea has this error for a wrong secret and a wrong code alike. A right secret is answered unlike a wrong one.
  if (answer.error === "unauthorized_client") return isDeepStrictEqual(answer, await redeem("none"));
  return answer.error === "invalid_client" || answer.error === "incorrect_client_credentials";
}

/** Throws what would keep people from signing in, as far as that shows without one of them trying. */
export async function checkProvider(signIn: SignInConfig, redirectUri: string): Promise<void> {
  if (!(await refusesClient(signIn, clientSecretOf(signIn), redirectUri))) return;
  throw invalid(
    "client-refused",
    `${signIn.url} does not take the client ${signIn.clientId} with the secret in ${signIn.clientSecretEnv}.`,
    `Copy signIn.clientId and the secret again from the application there, whose redirect URI is ${redirectUri}, and start a server again.`,
  );
}
