import { hash, randomBytes } from "node:crypto";
import { parseDuration } from "@/lib/model/duration";
import { invalid, OffshootError } from "@/lib/model/error";
import type { Actor, Clock } from "@/lib/model/service";
import {
  DEFAULT_TOKEN_LIFE,
  LONGEST_TOKEN_LIFE,
  Token,
  TokenRequest,
  type NewToken,
  type TokenList,
} from "@/lib/model/token";
import type { Projects } from "@/lib/config/projects";
import type { Store } from "@/lib/store/store";

const MOST_TOKENS = 200;
/** An expired token stays this long, so that whoever still sends it is told why it fails. */
const KEPT_EXPIRED_MS = parseDuration("30d");

/** The prefix lets a secret scanner find one that has leaked. */
export const TOKEN_SHAPE = /^offshoot_[0-9a-f]{64}$/;

interface TokenContext {
  store: Store;
  projects: Projects;
  clock: Clock;
  actor: Actor;
}

export function newTokenSecret(): string {
  return `offshoot_${randomBytes(32).toString("hex")}`;
}

/** A token has 256 random bits, so a fast hash is enough. */
export function sha256(text: string): string {
  return hash("sha256", text);
}

function badToken(message: string, fix: string): OffshootError {
  return invalid("bad-token-request", message, fix);
}

export function noSuchToken(id: string): OffshootError {
  return new OffshootError({
    class: "not-found",
    code: "no-such-token",
    message: `There is no API token ${JSON.stringify(id.slice(0, 50))}.`,
    fix: "See which there are with `offshoot token list`.",
  });
}

export async function listTokens({ store }: Pick<TokenContext, "store">): Promise<TokenList> {
  return { items: (await store.access.read()).tokens.map((stored) => Token.parse(stored)) };
}

export async function createToken(context: TokenContext, request: TokenRequest): Promise<NewToken> {
  const { name, role, projects, expiresIn = DEFAULT_TOKEN_LIFE } = request;
  if (!TokenRequest.shape.name.safeParse(name).success) {
    const fix = "Use up to 40 letters, digits, dots, hyphens and underscores, such as shop-pipeline.";
    throw badToken(`${JSON.stringify(name.slice(0, 50))} cannot be a token's name.`, fix);
  }
  const life = parseDuration(expiresIn);
  if (life > parseDuration(LONGEST_TOKEN_LIFE)) {
    throw badToken(`A token lasts at most ${LONGEST_TOKEN_LIFE}.`, "Make a new one of the same name before it ends.");
  }
  for (const project of projects ?? []) context.projects.require(project);

  const now = context.clock.now();
  const secret = newTokenSecret();
  const token: Token = {
    id: randomBytes(4).toString("hex"),
    name,
    role,
    projects: projects ? [...new Set(projects)] : null,
    createdBy: context.actor.name,
    createdAt: new Date(now).toISOString(),
    expiresAt: new Date(now + life).toISOString(),
  };
  // This makes the control namespace, if nothing has yet.
  await context.store.key();
  await context.store.access.update((access) => {
    const kept = access.tokens.filter(({ expiresAt }) => Date.parse(expiresAt) + KEPT_EXPIRED_MS > now);
    if (kept.length >= MOST_TOKENS) {
      throw badToken(`There are ${MOST_TOKENS} API tokens, which is the limit.`, "Revoke those that nothing uses.");
    }
    return { ...access, tokens: [{ ...token, sha256: sha256(secret) }, ...kept] };
  });
  return { ...token, secret };
}

/** Gives the token that is gone. */
export async function revokeToken({ store }: TokenContext, id: string): Promise<Token> {
  const token = (await listTokens({ store })).items.find((each) => each.id === id);
  if (!token) throw noSuchToken(id);
  await store.access.update((access) => ({ ...access, tokens: access.tokens.filter((each) => each.id !== id) }));
  return token;
}
