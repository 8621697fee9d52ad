import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { githubListener } from "./github";

export const client = { id: "offshoot", secret: "local-client-secret" };

export interface Account {
  email?: string;
  verified?: boolean;
  groups?: string[];
  /** Its user name, if that is not its key. */
  username?: string;
}

/** Where a real provider differs from the plain one. */
export interface Quirks {
  /** Its name, if that is one that only a proxy knows. */
  host?: string;
  /** As Keycloak: discovery has all the realm's scopes, and one that is not among these is `invalid_scope`. */
  clientScopes?: string;
  /** As Entra: somebody with more groups gets a pointer to another API in their place. */
  mostGroups?: number;
}

export interface Setup extends Quirks {
  url: string;
  redirect: string;
  accounts: Record<string, Account>;
}

export const loginForm = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label><button>Continue</button>
<button name="cancel" value="yes">Cancel</button></form>`;

/** GitLab is an OpenID Connect provider with paths of its own, whose `groups` need no scope and are in `userinfo` only. */
const gitlab = {
  routes: {
    authorization: "/oauth/authorize",
    token: "/oauth/token",
    userinfo: "/oauth/userinfo",
    jwks: "/oauth/discovery/keys",
  },
  claims: { openid: ["sub", "nickname", "preferred_username", "groups"], email: ["email", "email_verified"] },
  scopes: ["openid", "profile", "email", "api", "read_user"],
};
const plain = { claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] } };

function oidcListener(type: "oidc" | "gitlab", setup: Setup): RequestListener {
  const { url, redirect, accounts, clientScopes, mostGroups = Infinity } = setup;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(url, {
    ...(type === "gitlab" ? gitlab : plain),
    ...(clientScopes && { scopes: ["openid", "email", "profile", "groups"] }),
    clients: [{ client_id: client.id, client_secret: client.secret, redirect_uris: [redirect], scope: clientScopes }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["local-cookie-key"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount(_context, sub) {
      const { email, verified = true, groups = [], username = sub } = accounts[sub] ?? {};
      const names = { nickname: username, preferred_username: username };
      const overage = { _claim_names: { groups: "src1" }, _claim_sources: { src1: { endpoint: `${url}/groups` } } };
      const memberships = groups.length > mostGroups ? overage : { groups };
      return { accountId: sub, claims: () => ({ sub, email, email_verified: verified, ...memberships, ...names }) };
    },
  });
  const protocol = provider.callback();
  return async (request, response) => {
    if (!request.url!.startsWith("/interaction/")) return protocol(request, response);
    if (request.method === "GET") return void response.setHeader("content-type", "text/html").end(loginForm);
    const form = new URLSearchParams(await text(request));
    if (form.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = form.get("account")!;
    const grant = new provider.Grant({ accountId, clientId: client.id });
    grant.addOIDCScope(String((await provider.interactionDetails(request, response)).params.scope));
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  };
}

/** An identity provider on loopback. Its accounts may be changed while it runs. */
export async function startProvider(
  type: "oidc" | "gitlab" | "github",
  origin: string,
  accounts: Setup["accounts"],
  quirks: Quirks = {},
) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://${quirks.host ?? "127.0.0.1"}:${(server.address() as AddressInfo).port}`;
  const setup = { ...quirks, url, accounts, redirect: `${origin}/api/auth/callback/${type}` };
  server.on("request", type === "github" ? githubListener(setup) : oidcListener(type, setup));
  return {
    url,
    signIn: { type, url, clientId: client.id, clientSecretEnv: "CLIENT_SECRET" },
    close: () => server.close().closeAllConnections(),
  };
}
