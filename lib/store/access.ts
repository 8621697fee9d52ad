import { z } from "zod";
import { Login } from "@/lib/model/login";
import { Token } from "@/lib/model/token";
import { jsonUnder, type DocumentKind } from "./document-kind";

const StoredToken = Token.extend({ sha256: z.string() });
export type StoredToken = z.infer<typeof StoredToken>;

/** It has `code` from its confirmation until the command line has fetched its token, and `sha256` from then on. */
const StoredLogin = Login.omit({ current: true }).extend({
  personId: z.string(),
  /** Stands for the servers that take its session's cookie. No other takes its token. */
  realm: z.string(),
  /** What that cookie holds. */
  session: z.record(z.string(), z.unknown()),
  code: z.string().optional(),
  sha256: z.string().optional(),
});
export type StoredLogin = z.infer<typeof StoredLogin>;

const StoredAccess = z.object({
  /** Newest first. */
  tokens: z.array(StoredToken),
  /** Newest first. */
  logins: z.array(StoredLogin).optional(),
  /** Sessions that were ended before their time, and when each would have run out. */
  signedOut: z.array(z.object({ session: z.string(), until: z.number() })),
});
export type StoredAccess = z.infer<typeof StoredAccess>;

export const ACCESS: DocumentKind<StoredAccess> = {
  kind: "Secret",
  holds: "access",
  name: () => "offshoot-access",
  shape: StoredAccess,
  ...jsonUnder("access"),
  repair: "Restore it from a backup, or delete it and make new API tokens.",
};
