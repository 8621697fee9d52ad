import { z } from "zod";
import { Duration } from "./duration";
import { Role } from "./rights";

export const DEFAULT_TOKEN_LIFE = "90d";
export const LONGEST_TOKEN_LIFE = "366d";

export const TokenRequest = z.strictObject({
  name: z
    .string()
    .regex(
      /^[A-Za-z0-9][\w.-]{0,39}$/,
      "it takes up to 40 letters, digits, dots, hyphens and underscores, with a letter or digit first",
    )
    .describe("Tokens of one name own the same environments, so a new one can take an old one's place"),
  role: Role,
  projects: z.array(z.string()).min(1).max(100).optional().describe("Without it, the role holds in every project"),
  expiresIn: Duration.optional().describe(
    `The default is ${DEFAULT_TOKEN_LIFE}, and the longest ${LONGEST_TOKEN_LIFE}`,
  ),
});
export type TokenRequest = z.infer<typeof TokenRequest>;

/** An API token without its secret. */
export const Token = z.object({
  id: z.string(),
  name: z.string(),
  role: Role,
  /** Null for every project. */
  projects: z.array(z.string()).nullable(),
  createdBy: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
  /** To the hour. */
  usedAt: z.string().optional(),
});
export type Token = z.infer<typeof Token>;

export const NewToken = Token.extend({ secret: z.string().describe("Shown this once. Only its hash is stored") });
export type NewToken = z.infer<typeof NewToken>;

/** Newest first. */
export const TokenList = z.object({ items: z.array(Token) });
export type TokenList = z.infer<typeof TokenList>;
