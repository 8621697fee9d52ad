import { readFileSync, writeFileSync } from "node:fs";
import { parseDocument } from "yaml";
import { z } from "zod";
import { fetchFailure, OffshootError } from "@/lib/model/error";
import { createDispatcher } from "@/lib/network/dispatcher";
import type { KubeconfigUser } from "./kubeconfig";
import { itemsAt, numberAt, textAt } from "./path";

const TIMEOUT_MS = 10_000;
/** kubectl's allowance for clocks that differ. */
const EXPIRY_MARGIN_MS = 10_000;

/** The `config` of a kubeconfig user's `oidc` auth-provider. */
const Settings = z.record(z.string(), z.coerce.string());
type Settings = z.infer<typeof Settings>;

function failure(reason: string): OffshootError {
  return new OffshootError({
    class: "unavailable",
    code: "cluster-credentials",
    message: `The kubeconfig's id-token has expired, and cannot be refreshed: ${reason}.`,
    fix: "Sign in to the cluster until `kubectl auth whoami` works with the same kubeconfig.",
  });
}

/** In milliseconds, and long past for what is no JWT. The signature is the API server's to check. */
function usableUntil(token = ""): number {
  try {
    const claims: unknown = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
    return (numberAt(claims, ["exp"]) ?? 0) * 1000 - EXPIRY_MARGIN_MS;
  } catch {
    return 0;
  }
}

/** Gives the new `id-token`, and the `refresh-token` to use next. */
async function refresh(settings: Settings): Promise<Settings> {
  const { "idp-issuer-url": issuer, "client-id": id, "client-secret": secret, "refresh-token": token } = settings;
  if (!issuer || !id || !token) throw failure("that takes refresh-token, client-id and idp-issuer-url");
  const { "idp-certificate-authority": caFile, "idp-certificate-authority-data": caData } = settings;
  const ca = caData ? Buffer.from(caData, "base64") : caFile ? readFileSync(caFile) : undefined;
  const dispatcher = await createDispatcher(ca);
  async function ask(address: string, request?: RequestInit): Promise<{ status: number; body: unknown }> {
    const options = { ...request, dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(address, options).catch((error: unknown) => {
      throw failure(`${address} cannot be reached (${fetchFailure(error)})`);
    });
    return { status: response.status, body: await response.json().catch(() => undefined) };
  }
  try {
    const discovery = await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
    const endpoint = textAt(discovery.body, ["token_endpoint"]);
    if (!endpoint) throw failure(`${issuer} answered ${discovery.status} and named no token_endpoint`);
    const grant = (fields: Settings, headers?: Settings): ReturnType<typeof ask> => {
      const body = new URLSearchParams({ grant_type: "refresh_token", refresh_token: token, ...fields });
      return ask(endpoint, { method: "POST", body, headers });
    };
    // Providers differ in where they take the secret, so kubectl tries the header and then the form.
    const authorization = `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? "")}`)}`;
    let answer = await grant({}, { authorization });
    if (answer.status >= 400) answer = await grant({ client_id: id, ...(secret && { client_secret: secret }) });
    const [idToken, next, error] = ["id_token", "refresh_token", "error"].map((key) => textAt(answer.body, [key]));
    if (idToken) return { "id-token": idToken, "refresh-token": next || token };
    throw failure(`${endpoint} answered ${answer.status} with ${error?.slice(0, 100) ?? "no id_token"}`);
  } finally {
    await dispatcher.destroy();
  }
}

/** As kubectl does, since a provider may take each refresh token only once, and the next command needs the new one. */
function persist({ name, file }: KubeconfigUser, tokens: Settings): void {
  try {
    if (!file) return;
    const document = parseDocument(readFileSync(file, "utf8"));
    const index = itemsAt(document.toJS(), ["users"]).findIndex((user) => user.name === name);
    if (index < 0) return;
    for (const [key, value] of Object.entries(tokens))
      document.setIn(["users", index, "user", "auth-provider", "config", key], value);
    // The quotes keep a kubeconfig that was JSON valid as JSON.
    writeFileSync(file, document.toString({ lineWidth: 0, indentSeq: false, defaultStringType: "QUOTE_DOUBLE" }));
  } catch {
    // A mounted Secret is read-only. The tokens then last as long as this process.
  }
}

/** The tokens of the `oidc` auth-provider. The client library's refresh sends no secret and stores nothing. */
export class OidcTokens {
  /** `replaces` is the kubeconfig's refresh token that these took the place of. */
  private refreshed: { replaces: string | undefined; tokens: Settings } | undefined;

  async current(user: KubeconfigUser): Promise<{ token: string | undefined; until: number }> {
    const written = Settings.parse(user.authProvider?.config ?? {});
    const replaces = written["refresh-token"];
    const settings = { ...written, ...(this.refreshed?.replaces === replaces && this.refreshed?.tokens) };
    if (Date.now() >= usableUntil(settings["id-token"])) {
      const tokens = await refresh(settings);
      this.refreshed = { replaces, tokens };
      persist(user, tokens);
      Object.assign(settings, tokens);
    }
    return { token: settings["id-token"], until: usableUntil(settings["id-token"]) };
  }
}
