import { createHmac } from "node:crypto";
import { EncryptJWT, jwtDecrypt } from "jose";
import { LRUCache } from "lru-cache";
import { z } from "zod";

/** The header in which a script shows the gate a token. */
export const GATE_TOKEN_HEADER = "x-offshoot-token";
export const GUEST_TOKEN_PREFIX = "offshoot_guest_";

/** Long enough for a command line whose clock is a few minutes behind the server's. */
const CHECK_TOKEN_MS = 10 * 60_000;
const MOST_CACHED = 10_000;

/** Whom a pass stands for: somebody who has signed in, or the holder of a share. */
const Holder = z.union([z.object({ share: z.string() }), z.object({ session: z.looseObject({}) })]);
export type PassHolder = z.infer<typeof Holder>;

/** `audience` is the id of the one environment that it is good for. Times are milliseconds since the epoch. */
const Scope = z.object({ audience: z.string(), until: z.number() });
const CookiePass = Scope.extend({
  use: z.literal("cookie"),
  host: z.string(),
  holder: Holder,
  since: z.number(),
  /** A digest of the environment's hosts, once the browser has been sent to get a cookie at each. */
  siblings: z.string().optional(),
});
export type CookiePass = z.infer<typeof CookiePass>;

const GatePass = z.discriminatedUnion("use", [
  CookiePass,
  Scope.extend({ use: z.literal("code"), id: z.string(), cookie: CookiePass }),
  Scope.extend({ use: z.literal("check") }),
]);
type GatePass = z.infer<typeof GatePass>;

/** Makes and reads the gate's cookies, codes and tokens. They are encrypted, because a branch's code sees them. */
export class GatePasses {
  private readonly secret: Buffer;
  private readonly cache = new LRUCache<string, GatePass>({ max: MOST_CACHED });

  /** `key` is the store's, so every server and command line of an installation agrees. */
  constructor(key: string) {
    this.secret = createHmac("sha256", key).update("gate").digest();
  }

  seal(pass: GatePass): Promise<string> {
    return new EncryptJWT(pass).setProtectedHeader({ alg: "dir", enc: "A256GCM" }).encrypt(this.secret);
  }

  /** Undefined if it is forged, has run out, or is for another use or environment. */
  async open<Use extends GatePass["use"]>(
    text: string,
    wanted: { use: Use; audience: string; now: number },
  ): Promise<Extract<GatePass, { use: Use }> | undefined> {
    const pass = this.cache.get(text) ?? (await this.decrypt(text));
    const fits = pass?.use === wanted.use && pass.audience === wanted.audience && pass.until > wanted.now;
    return fits ? (pass as Extract<GatePass, { use: Use }>) : undefined;
  }

  private async decrypt(text: string): Promise<GatePass | undefined> {
    const decrypted = await jwtDecrypt(text, this.secret, { keyManagementAlgorithms: ["dir"] }).catch(() => undefined);
    const pass = GatePass.safeParse(decrypted?.payload).data;
    if (pass) this.cache.set(text, pass);
    return pass;
  }
}

/** A token for Offshoot's own checks. The gate admits it to this one environment, counts no use, and wakes nothing. */
export function gateCheckToken(key: string, environment: { id: string }, now: number): Promise<string> {
  return new GatePasses(key).seal({ use: "check", audience: environment.id, until: now + CHECK_TOKEN_MS });
}
