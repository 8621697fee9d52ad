import { z } from "zod";
import { Token } from "@/lib/model/token";
import { jsonUnder, type DocumentKind } from "./document-kind";

const StoredToken = Token.extend({ sha256: z.string() });
export type StoredToken = z.infer<typeof StoredToken>;

const StoredAccess = z.object({
  /** Newest first. */
  tokens: z.array(StoredToken),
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
