import { randomBytes, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { everyRight } from "@/lib/model/access";
import { OffshootError } from "@/lib/model/error";
import type { Rights } from "@/lib/model/rights";
import type { Actor, Clock } from "@/lib/model/service";
import type { SignInConfig } from "@/lib/config/access";
import type { Projects } from "@/lib/config/projects";
import type { StoredAccess, StoredToken } from "@/lib/store/access";
import type { Ledger } from "./ledger";
import { standingLogins } from "./logins";
import { rightsOf, Session } from "./person";
import { Throttle, tooManyFailures } from "./throttle";
import { sha256, TOKEN_SHAPE } from "./tokens";

export type Caller = Actor & { rights: Rights };

/** What a request brings to say who it is from. */
export interface Proof {
  authorization: string | null;
  /** The content of its cookie, once that has been decrypted. */
  session: unknown;
  address: string;
}

interface Trust {
  /** Absent on a server without an identity provider, where people sign in by its link. */
  signIn: SignInConfig | undefined;
  /** The person who started the server. */
  starter: Actor;
  adminToken: string | undefined;
  /** The same on the servers that take each other's cookies. */
  realm: string;
  projects: Pick<Projects, "settings">;
  ledger: Pick<Ledger, "current" | "noteUse">;
  clock: Clock;
}

/** How far behind the cluster a session, an open stream, or an address that keeps failing may be. */
export const RECHECK_MS = 1000;
/** An admin token that is shorter than this may be a word. */
const UNGUESSABLE_LENGTH = 24;

/** What the cookie of a server without a provider holds. `exp` is in seconds. */
const LinkSession = Session.pick({ name: true }).extend({ exp: z.number().optional() });

/** Compares digests, so that the time taken tells neither the content nor the length. */
function same(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)));
}

function callerWith(rights: Rights): Caller {
  return { name: rights.name, id: rights.id, rights };
}

function bearerOf(authorization: string | null): string | undefined {
  const match = /^Bearer(?: +(.*))?$/i.exec(authorization ?? "");
  return match ? (match[1] ?? "") : undefined;
}

/** The cookies and tokens that a server accepts, and whom each stands for. */
export class Credentials {
  /** Lasts as long as the process, and stands for the person who started it. A server with a provider has none. */
  readonly linkToken: string | undefined;
  readonly throttle: Throttle;
  private readonly adminToken: string;
  /** The addresses that have shown that they know the admin token. */
  private readonly adminAddresses = new Set<string>();

  constructor(private readonly trust: Trust) {
    this.linkToken = trust.signIn ? undefined : randomBytes(24).toString("base64url");
    // A token that comes from a file often ends in a line break, which no header can carry.
    this.adminToken = trust.adminToken?.trim() ?? "";
    this.throttle = new Throttle(trust.clock);
  }

  get starter(): Caller {
    return callerWith(everyRight(this.trust.starter));
  }

  byLink(token: string): Caller | undefined {
    return this.linkToken !== undefined && same(token, this.linkToken) ? this.starter : undefined;
  }

  /** Somebody without any role is a caller too, so that they can be told so. `signedOut` spares it a read. */
  async bySession(content: unknown, signedOut?: StoredAccess["signedOut"]): Promise<Caller | undefined> {
    const { signIn, projects, ledger, clock, realm } = this.trust;
    if (!signIn) {
      const { name, exp = 0 } = LinkSession.safeParse(content).data ?? {};
      if (!name) return undefined;
      const session = { realm, until: exp * 1000, content: { name } };
      return { ...callerWith(everyRight({ ...this.trust.starter, name })), session };
    }
    const session = Session.safeParse(content).data;
    if (!session || session.until <= clock.now()) return undefined;
    // The admin must be able to sign in and read why it cannot be read.
    const ended = signedOut ?? (await ledger.current(RECHECK_MS).catch(() => undefined))?.signedOut ?? [];
    if (ended.some((each) => each.session === session.session)) return undefined;
    const caller = callerWith(rightsOf(session, signIn, projects.settings));
    return { ...caller, session: { realm, until: session.until, content: session } };
  }

  /**
   * A right token gets through however often its address has failed, since others may share that address. Only an
   * admin token that could be guessed has to wait.
   */
  async require(proof: Proof): Promise<Caller> {
    const token = bearerOf(proof.authorization);
    if (token === undefined) return this.again(proof);
    const { address } = proof;
    const held = this.throttle.holds(address);
    if (this.isAdmin(token) && token.length < UNGUESSABLE_LENGTH) {
      if (held && !this.adminAddresses.has(address)) throw tooManyFailures();
      this.adminAddresses.add(address);
    }
    const identified = held ? this.byTokenThrottled(token) : this.byToken(token, 0);
    return identified.catch((error: OffshootError) => {
      if (error.class === "unauthenticated") this.throttle.failed(address, sha256(token));
      throw error;
    });
  }

  /** For a stream that is open. A wrong token is refused even beside a good cookie, so nobody acts as another by mistake. */
  async again({ authorization, session }: Proof): Promise<Caller> {
    const token = bearerOf(authorization);
    if (token !== undefined) return this.byToken(token, RECHECK_MS);
    const caller = await this.bySession(session);
    if (caller) return caller;
    throw this.refusal("not-signed-in", "You are not signed in.");
  }

  /** Throttled addresses share one read of the tokens a second. A token newer than that read waits for the next. */
  private byTokenThrottled(token: string): Promise<Caller> {
    return this.byToken(token, RECHECK_MS).catch(async (error: unknown) => {
      if (!TOKEN_SHAPE.test(token)) throw error;
      await sleep(RECHECK_MS * 1.1);
      return this.byToken(token, RECHECK_MS);
    });
  }

  private isAdmin(token: string): boolean {
    return this.adminToken !== "" && same(token, this.adminToken);
  }

  private async byToken(token: string, ageMs: number): Promise<Caller> {
    if (this.isAdmin(token)) return callerWith(everyRight({ name: "admin", id: "admin" }));
    const starter = this.byLink(token);
    if (starter) return starter;
    const { ledger, clock } = this.trust;
    const hash = sha256(token);
    const known = TOKEN_SHAPE.test(token) ? await ledger.current(ageMs) : undefined;
    const person = known && (await this.byLogin(hash, known));
    if (person) return person;
    const stored = known?.tokens.find((each) => each.sha256 === hash);
    if (!stored) throw this.refusal("bad-token", "The server does not accept this token. It may have been revoked.");
    if (Date.parse(stored.expiresAt) <= clock.now()) {
      throw this.refusal("token-expired", `The API token ${stored.name} expired at ${stored.expiresAt}.`);
    }
    ledger.noteUse(stored);
    return { ...callerWith(this.rightsOfToken(stored)), machine: true };
  }

  /** A login has its session's roles as they are now, and not the session itself, so it cannot confirm another. */
  private async byLogin(hash: string, known: StoredAccess): Promise<Caller | undefined> {
    const { clock, realm } = this.trust;
    const login = standingLogins(known, clock.now()).find((each) => each.sha256 === hash && each.realm === realm);
    const person = login && (await this.bySession(login.session, known.signedOut));
    return person && { ...callerWith(person.rights), login: login.id };
  }

  private rightsOfToken({ name, role, projects }: StoredToken): Rights {
    const configured = this.trust.projects.settings.projects.filter((project) => projects?.includes(project.name));
    return {
      name: `token:${name}`,
      id: `token:${name}`,
      role: projects ? null : role,
      authorIn: [],
      projects: Object.fromEntries(configured.map((project) => [project.name, role])),
    };
  }

  private refusal(code: string, message: string): OffshootError {
    const fix = this.trust.signIn
      ? "Sign in to the dashboard, or with `offshoot login`. From a script, send an API token as `Authorization: Bearer`; an admin makes one in Settings, and the command line reads it from OFFSHOOT_TOKEN."
      : "Open the link that the server printed when it started. From a script, send an API token or the server's OFFSHOOT_ADMIN_TOKEN as `Authorization: Bearer`; the command line reads it from OFFSHOOT_TOKEN.";
    return new OffshootError({ class: "unauthenticated", code, message, fix });
  }
}
