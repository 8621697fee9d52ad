import { z } from "zod";
import { valueAt } from "@/lib/kube/path";
import { OffshootError } from "@/lib/model/error";
import type { SignInConfig } from "@/lib/config/access";
import { githubApiAddress } from "@/lib/config/forge";
import { isGoogle, type Person } from "./person";
import { askProvider } from "./provider";
import { sha256 } from "./tokens";

type Claims = Record<string, unknown>;

const MOST_PAGES = 30;
const MOST_EMAILS = 10;

/** A name goes into Leases, terminals and comments. */
function readable(value: unknown): string | undefined {
  return typeof value === "string" ? value.replace(/\p{C}/gu, "").trim().slice(0, 100) || undefined : undefined;
}

function idOf({ url }: SignInConfig, subject: unknown): string {
  return sha256(`${url} ${String(subject)}`).slice(0, 24);
}

/** Only ASCII, since lower-casing other letters could make one address into another. */
function addresses(emails: unknown[]): string[] {
  return emails
    .flatMap((email) => (typeof email === "string" && /^[!-?A-~]+@[!-?A-~]+$/.test(email) ? email.toLowerCase() : []))
    .slice(0, MOST_EMAILS);
}

/** From an ID token's claims and the provider's `userinfo`. Providers differ in which of the two says what. */
export function personFromClaims(signIn: SignInConfig, idToken: Claims, userinfo: Claims): Person {
  const { type, groupsClaim = "groups", trustEmails } = signIn;
  const sources = [userinfo, idToken];
  // A claim's name may be an address, with dots of its own.
  const claim = (name: string): unknown[] => sources.map((claims) => claims[name] ?? valueAt(claims, name.split(".")));
  const text = (name: string): string | undefined => claim(name).map(readable).find(Boolean);
  const verified = sources.filter(({ email_verified: flag = trustEmails }) => flag === true || flag === "true");
  const emails = [...new Set(addresses(verified.map(({ email }) => email)))];
  const groups = claim(groupsClaim)
    .flat()
    .filter((group) => typeof group === "string");
  // In the place of too many groups, Entra says where they could be asked for, or only that there are some.
  const isDeferred = sources.some((claims) => valueAt(claims, ["_claim_names", groupsClaim]) ?? claims.hasgroups);
  const caveats = {
    ...(isDeferred && groups.length === 0 && { groupsOmitted: true }),
    ...(isGoogle(signIn) && { hostedDomain: readable(idToken.hd)?.toLowerCase() ?? null }),
  };
  const id = idOf(signIn, idToken.sub);

  const usernameClaim = type === "gitlab" ? "nickname" : signIn.usernameClaim;
  // Anybody may be able to choose these, so the id keeps them from passing for somebody else's.
  const unchecked = `${text("preferred_username") ?? text("name") ?? text("email") ?? "somebody"} (${id.slice(0, 6)})`;
  const name = usernameClaim === undefined ? (emails[0] ?? unchecked) : text(usernameClaim);
  if (name !== undefined) return { id, name, emails, groups, ...caveats };
  throw new OffshootError({
    class: "invalid",
    code: "no-username",
    message: `The provider did not send the claim ${usernameClaim}.`,
    fix: "Add the scope that brings it to signIn.scopes, or correct signIn.usernameClaim.",
  });
}

const Account = z.object({ login: z.string() });

/** Groups are organisations, such as `acme`, and teams, such as `acme/shop`. */
export async function personFromGitHub(signIn: SignInConfig, accessToken: string): Promise<Person> {
  const api = githubApiAddress(signIn.url);
  const headers = { accept: "application/vnd.github+json", authorization: `Bearer ${accessToken}` };
  async function all<T>(path: string, shape: z.ZodType<T>): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1, more = true; more && page <= MOST_PAGES; page++) {
      const answer = await askProvider(`${api}${path}?per_page=100&page=${page}`, z.array(shape), headers);
      items.push(...answer.value);
      more = answer.headers.get("link")?.includes('rel="next"') ?? false;
    }
    return items;
  }
  const [{ value: user }, emails, organisations, teams] = await Promise.all([
    askProvider(`${api}/user`, Account.extend({ id: z.number() }), headers),
    all("/user/emails", z.object({ email: z.string(), verified: z.boolean() })),
    all("/user/orgs", Account),
    all("/user/teams", z.object({ slug: z.string(), organization: Account })),
  ]);
  return {
    id: idOf(signIn, user.id),
    name: user.login,
    emails: addresses(emails.filter(({ verified }) => verified).map(({ email }) => email)),
    groups: [
      ...organisations.map(({ login }) => login),
      ...teams.map(({ organization, slug }) => `${organization.login}/${slug}`),
    ],
  };
}
