import { z } from "zod";
import { LOGIN_CODE } from "./login-code";

export const LoginApproval = z.strictObject({
  code: z
    .string()
    .regex(LOGIN_CODE, "it is four groups of four letters and digits")
    .describe("As the terminal shows it"),
});

/** A command line that acts as a person. */
export const Login = z.object({
  id: z.string(),
  person: z.string(),
  /** The machine's name, as it gave it. Absent until the command line has fetched its token. */
  device: z.string().optional(),
  createdAt: z.string(),
  expiresAt: z.string(),
  /** The request was made with this one's token. */
  current: z.boolean().optional(),
});
export type Login = z.infer<typeof Login>;

/** Newest first. */
export const LoginList = z.object({ items: z.array(Login) });
export type LoginList = z.infer<typeof LoginList>;

export const LoginClaim = z.strictObject({
  deviceCode: z
    .string()
    .regex(/^[0-9a-f]{64}$/)
    .describe("256 random bits. The code to confirm is the first 80 of this text's SHA-256, in Crockford's base 32"),
  device: z.string().regex(/^[\w.-]{1,63}$/),
});
export type LoginClaim = z.infer<typeof LoginClaim>;

export const LoginAnswer = z.object({
  /** Where people sign in, if that is one address. */
  origin: z.string().optional(),
  /** Absent until somebody has confirmed the code. */
  login: Login.extend({ token: z.string().describe("Given this once. Only its hash is stored") }).optional(),
});
export type LoginAnswer = z.infer<typeof LoginAnswer>;
