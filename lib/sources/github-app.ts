import { createPrivateKey, sign, type KeyObject } from "node:crypto";
import { z } from "zod";
import { fetchFailure, OffshootError } from "@/lib/model/error";

const TIMEOUT_MS = 10_000;
/** A token lasts an hour. It is given up this much earlier, so that none ends during a fetch. */
const MARGIN_MS = 5 * 60_000;

const Installation = z.object({ id: z.number() });
const Token = z.object({ token: z.string().regex(/^[!-~]+$/), expires_at: z.string().transform(Date.parse) });

interface AppSettings {
  /** The REST API's address. */
  api: string;
  repository: string;
  /** The app's id, or its client id. */
  id: string;
  privateKeyEnv: string;
}

/** A GitHub App's installation tokens, each for one repository only. The API and Git share them. */
export class GitHubApp {
  // Truly private, since a remote's settings are turned into JSON.
  #current: { token: string; renewAt: number } | undefined;
  #renewal: Promise<string> | undefined;

  constructor(readonly settings: AppSettings) {}

  async token(): Promise<string> {
    if (this.#current && Date.now() < this.#current.renewAt) return this.#current.token;
    return (this.#renewal ??= this.renew().finally(() => (this.#renewal = undefined)));
  }

  /** For a token that GitHub has refused before its time, as after the app was installed anew. */
  discard(token: string): void {
    if (this.#current?.token === token) this.#current = undefined;
  }

  private async renew(): Promise<string> {
    const { repository } = this.settings;
    const { id } = await this.call(`/repos/${repository}/installation`, Installation);
    const only = { repositories: repository.split("/").slice(1) };
    const { token, expires_at: expiry } = await this.call(`/app/installations/${id}/access_tokens`, Token, only);
    this.#current = { token, renewAt: expiry - MARGIN_MS };
    return token;
  }

  private key(): KeyObject {
    const { privateKeyEnv } = this.settings;
    const text = process.env[privateKeyEnv]?.trim();
    try {
      // Many places that hold variables have no room for a line break.
      const key = createPrivateKey(text?.replaceAll("\\n", "\n") ?? "");
      if (key.asymmetricKeyType === "rsa") return key;
    } catch {
      // OpenSSL's words would add nothing to the error below.
    }
    throw new OffshootError({
      class: "invalid",
      code: "forge-token",
      message: `${privateKeyEnv}, which holds the GitHub App's private key, ${text ? "is no RSA key in PEM format" : "is not set"}.`,
      fix: `Set ${privateKeyEnv} to the contents of the .pem file from the app's settings, and start Offshoot again.`,
    });
  }

  /** GitHub takes a JWT that ends within 10 minutes, and advises starting it a minute early for clocks that differ. */
  private jwt(): string {
    const { id } = this.settings;
    const now = Math.floor(Date.now() / 1000);
    const parts = [
      { alg: "RS256", typ: "JWT" },
      { iat: now - 60, exp: now + 300, iss: /^\d+$/.test(id) ? Number(id) : id },
    ];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), this.key()).toString("base64url")}`;
  }

  private async call<Value>(path: string, shape: z.ZodType<Value>, body?: object): Promise<Value> {
    const { api, id, repository, privateKeyEnv } = this.settings;
    const unreachable = (reason: string): OffshootError =>
      new OffshootError({
        class: "unavailable",
        code: "forge-unreachable",
        message: `GitHub cannot be reached at ${api}: ${reason.replace(/\.$/, "")}.`,
        fix: "Offshoot keeps trying. If it stays so, check forge.url and the network.",
      });
    const response = await fetch(api + path, {
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${this.jwt()}`,
        accept: "application/vnd.github+json",
        "user-agent": "offshoot",
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: unknown) => Promise.reject(unreachable(fetchFailure(error))));
    const { status } = response;
    const answer = shape.safeParse(await response.json().catch(() => undefined));
    if (response.ok && answer.success) return answer.data;
    if (status >= 500 || status === 429) throw unreachable(`it answered with ${status}`);
    throw new OffshootError({
      class: "invalid",
      code: "forge-token",
      message: `GitHub gave the app ${id} no token for ${repository}: it answered ${path} with ${status}.`,
      fix:
        status === 401
          ? `Check forge.app.id, that ${privateKeyEnv} holds a key of that app, and this machine's clock.`
          : "Install the app on the repository, and check forge.url and forge.repository.",
    });
  }
}
