import type { Agent } from "node:http";
import type { Logger } from "pino";
import type { Caller } from "@/lib/access/credentials";
import type { Session } from "@/lib/access/person";
import type { Endpoints } from "@/lib/access/provider";
import type { LoginAnswer, LoginClaim } from "@/lib/model/login";
import type { Offshoot } from "@/lib/model/service";

/** The listener tells a handler the caller's address in this header. */
export const ADDRESS_HEADER = "x-offshoot-address";
/** The listener puts the path and query of an environment's link here, exactly as they came. */
export const LINK_HEADER = "x-offshoot-link";

type Claims = Record<string, unknown>;

/** The identity provider, as next-auth needs it. */
export interface Provider {
  type: "oidc" | "gitlab" | "github";
  name: string;
  clientId: string;
  clientSecret: string;
  /** next-auth calls the provider without `fetch`, so it needs this to go through a proxy. */
  agent: Agent;
  endpoints(): Promise<Endpoints>;
  /** What the cookie is to hold, for somebody whom the provider has vouched for. */
  admit(answer: { accessToken: string } | { idToken: Claims; userinfo: Claims }): Promise<Session>;
}

/** Sign-in and sessions. */
export interface Authentication {
  /** The one address at which sign-in works, if there is only one. */
  origin: string | undefined;
  provider: Provider | undefined;
  cookies: { secret: string; prefix: string; secure: boolean; seconds: number };
  /** Whom the token of a sign-in link stands for, if anybody. */
  byLink(token: string): Caller | undefined;
  /** The decrypted content of the session in a `Cookie` header. Null if there is none, or it is forged or expired. */
  readSession(cookieHeader: string | null): Promise<Record<string, unknown> | null>;
  bySession(content: unknown): Promise<Caller | undefined>;
  /** Counts a sign-in that failed, and throws when its address has had too many. */
  failed(address: string, attempt: string): void;
  claimLogin(claim: LoginClaim): Promise<LoginAnswer>;
  /** Ends a session on every server, also for whoever has a copy of its cookie. */
  signOut(content: unknown): Promise<void>;
}

/** What the pages and sign-in need of the server. They import no more of it, so the engine is loaded once. */
export interface Runtime {
  log: Logger;
  auth: Authentication;
  offshootFor(caller: Caller): Offshoot;
}

// Next loads a module once each for routes, pages and the proxy, so a module variable would not be shared.
const key = Symbol.for("offshoot.runtime");
const holder: typeof globalThis & { [key]?: Runtime } = globalThis;

export function provideRuntime(provided: Runtime): void {
  holder[key] = provided;
}

export function runtime(): Runtime {
  if (holder[key]) return holder[key];
  throw new Error("The dashboard runs inside Offshoot's server. Start it with `npm run dev` or `offshoot serve`.");
}
