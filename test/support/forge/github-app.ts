import { generateKeyPairSync, verify } from "node:crypto";
import { REPOSITORY, type Call, type Reply } from "./state";

const HOUR_MS = 3_600_000;

/** A GitHub App that is installed on the repository. Its tokens last an hour. */
export class LocalApp {
  readonly id = 4711;
  installed = true;
  /** When each token expires, and the repositories that it was asked for. */
  readonly tokens = new Map<string, { expiry: number; repositories?: string[] }>();
  private readonly keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  /** In PKCS #1, as GitHub hands it out. */
  readonly privateKey = this.keys.privateKey.export({ type: "pkcs1", format: "pem" }) as string;

  takes(token: string) {
    return (this.tokens.get(token)?.expiry ?? 0) > Date.now();
  }

  /** The routes that take the app's JWT. */
  answer({ method, path, body }: Call, jwt: string): Reply | undefined {
    const finds = method === "GET" && path === `/api/v3/repos/${REPOSITORY}/installation`;
    if (!finds && !(method === "POST" && path === "/api/v3/app/installations/9/access_tokens")) return undefined;
    if (!this.isGenuine(jwt)) return { status: 401, json: { message: "A JSON web token could not be decoded" } };
    if (!this.installed) return { status: 404, json: { message: "Not Found" } };
    if (finds) return { json: { id: 9 } };
    const [token, expiry] = [`ghs_${this.tokens.size}`, Date.now() + HOUR_MS];
    this.tokens.set(token, { expiry, repositories: body?.repositories });
    return { status: 201, json: { token, expires_at: new Date(expiry).toISOString() } };
  }

  private isGenuine(jwt: string) {
    const [header = "", claims = "", signature = ""] = jwt.split(".");
    const signed = Buffer.from(`${header}.${claims}`);
    if (!verify("sha256", signed, this.keys.publicKey, Buffer.from(signature, "base64url"))) return false;
    const [{ alg }, { iss, iat, exp }] = [header, claims].map((part) =>
      JSON.parse(Buffer.from(part, "base64url").toString()),
    );
    const now = Date.now() / 1000;
    return alg === "RS256" && iss === this.id && iat <= now && exp > now && exp <= now + 600;
  }
}
