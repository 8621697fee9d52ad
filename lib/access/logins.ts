import { randomBytes } from "node:crypto";
import { refuse } from "@/lib/model/error";
import { Login, type LoginAnswer, type LoginClaim } from "@/lib/model/login";
import { timestamp, type Actor, type Clock } from "@/lib/model/service";
import type { StoredAccess, StoredLogin } from "@/lib/store/access";
import type { Store } from "@/lib/store/store";
import { userCodeOf } from "./device-code";
import { newTokenSecret, sha256 } from "./tokens";

/** How long a confirmed code waits for its command line. */
const CLAIM_MS = 120_000;
/** A person's oldest login gives way to their newest. */
const MOST_EACH = 10;
/** Characters of JSON. They share a Secret with the API tokens. */
const ROOM = 600_000;

interface LoginContext {
  store: Store;
  clock: Clock;
}

/** Those that still work, or may still be claimed. */
export function standingLogins({ logins = [], signedOut }: StoredAccess, now: number): StoredLogin[] {
  const ended = new Set<unknown>(signedOut.map(({ session }) => session));
  return logins.filter(
    ({ code, createdAt, expiresAt, session }) =>
      Date.parse(expiresAt) > now && !ended.has(session.session) && (!code || Date.parse(createdAt) + CLAIM_MS > now),
  );
}

export async function approveLogin(
  { store, clock, actor }: LoginContext & { actor: Actor },
  code: string,
): Promise<Login> {
  const { session, name, id: personId = name } = actor;
  if (!session) {
    const fix = "Open the address that `offshoot login` prints, and confirm the code there.";
    refuse("forbidden", "browser-only", "Only a person who is signed in with a browser can confirm a login.", fix);
  }
  const login: StoredLogin = {
    id: randomBytes(4).toString("hex"),
    person: name,
    createdAt: timestamp(clock),
    expiresAt: new Date(session.until).toISOString(),
    personId,
    realm: session.realm,
    session: session.content,
    code,
  };
  await store.access.update((access) => {
    const standing = standingLogins(access, clock.now());
    // Otherwise whoever had seen the code could have the command line act as them.
    if (standing.some((one) => one.code === code && one.personId !== personId))
      refuse("conflict", "code-taken", "Somebody else has confirmed this code.", "Run `offshoot login` again.");
    const all = [login, ...standing.filter((one) => one.code !== code)];
    const oldest = all.filter((one) => one.personId === personId).slice(MOST_EACH);
    const logins = all.filter((one) => !oldest.includes(one));
    if (JSON.stringify(logins).length <= ROOM) return { ...access, logins };
    const fix = "Revoke one of yours in Settings, or ask an admin to revoke those that nobody uses.";
    return refuse("conflict", "too-many-logins", "This server has as many logins as it can keep.", fix);
  });
  return Login.parse(login);
}

/** Gives the token for a confirmed code, once. `known` may be a little old, and spares the cluster every other poll. */
export async function claimLogin(
  { store, clock }: LoginContext,
  { known, realm }: { known: StoredAccess; realm: string },
  { deviceCode, device }: LoginClaim,
): Promise<LoginAnswer["login"]> {
  const code = userCodeOf(deviceCode);
  const confirmedIn = (access: StoredAccess): StoredLogin | undefined =>
    standingLogins(access, clock.now()).find((one) => one.code === code && one.realm === realm);
  if (!confirmedIn(known)) return undefined;
  const token = newTokenSecret();
  let claimed: StoredLogin | undefined;
  await store.access.update((access) => {
    const confirmed = confirmedIn(access);
    const logins = access.logins?.map((one) =>
      one === confirmed ? { ...one, device, code: undefined, sha256: sha256(token) } : one,
    );
    claimed = logins?.find((one) => one.sha256 === sha256(token));
    return { ...access, logins };
  });
  return claimed && { ...Login.parse(claimed), token };
}
