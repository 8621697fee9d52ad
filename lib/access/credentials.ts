import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { OffshootError } from "@/lib/model/error";
import type { Actor } from "@/lib/model/service";

/** Compares digests, so that the time taken tells neither the content nor the length. */
function same(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

function unauthenticated(code: string, message: string): OffshootError {
  const fix =
    "Open the link that the server printed when it started. From a script, send the server's OFFSHOOT_ADMIN_TOKEN as `Authorization: Bearer`; the command line reads it from OFFSHOOT_TOKEN.";
  return new OffshootError({ class: "unauthenticated", code, message, fix });
}

/** The tokens that a server accepts, and whom each stands for. */
export class Credentials {
  /** Lasts as long as the process, and stands for the person who started it. */
  readonly linkToken = randomBytes(24).toString("base64url");
  private readonly adminToken: string;

  constructor(
    private readonly starter: Actor,
    adminToken: string = "",
  ) {
    // A token that comes from a file often ends in a line break, which no header can carry.
    this.adminToken = adminToken.trim();
  }

  byLink(token: string): Actor | undefined {
    return same(token, this.linkToken) ? this.starter : undefined;
  }

  /** A wrong bearer token is refused even beside a good cookie, so that nobody acts as someone they did not mean to. */
  require(authorization: string | null, session: Actor | undefined): Actor {
    const bearer = /^Bearer(?: +(.*))?$/i.exec(authorization ?? "");
    if (!bearer) {
      if (session) return session;
      throw unauthenticated("not-signed-in", "You are not signed in.");
    }
    const token = bearer[1] ?? "";
    const actor = this.adminToken !== "" && same(token, this.adminToken) ? { name: "admin" } : this.byLink(token);
    if (actor) return actor;
    throw unauthenticated("bad-token", "The server does not accept this token.");
  }
}
