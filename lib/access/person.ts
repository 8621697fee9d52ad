import { randomBytes } from "node:crypto";
import { z } from "zod";
import { highestRole } from "@/lib/model/access";
import { parseDuration } from "@/lib/model/duration";
import { Role, type Rights } from "@/lib/model/rights";
import type { RolesConfig, SignInConfig } from "@/lib/config/access";
import type { Settings } from "@/lib/config/config";
import { forgePlace } from "@/lib/config/forge";
import type { Project } from "@/lib/config/project";

/** Somebody as the identity provider knows them. Only verified addresses are in `emails`. */
export const Person = z.object({
  id: z.string(),
  name: z.string(),
  emails: z.array(z.string()),
  groups: z.array(z.string()),
  /** The provider left the groups out, as Entra does past 200. Nothing is known of them then. */
  groupsOmitted: z.boolean().optional(),
  /** Google's `hd`: the organisation that manages the account, or null for a personal one. */
  hostedDomain: z.string().nullish(),
});
export type Person = z.infer<typeof Person>;

/** What the cookie holds. Roles are not in it, so a change of offshoot.yaml counts at once. */
export const Session = Person.extend({ session: z.string(), until: z.number() });
export type Session = z.infer<typeof Session>;

type Grants = Pick<Settings, "roles" | "projects">;

/** Proxies refuse an answer whose headers pass 4 KiB, and some people are in hundreds of groups. */
const GROUP_BYTES = 1000;

/** GitLab and GitHub do not tell names apart by case. Another provider may. */
function spelling({ type }: SignInConfig, group: string): string {
  return type === "oidc" ? group : group.toLowerCase();
}

export function isGoogle({ url }: SignInConfig): boolean {
  return url === "https://accounts.google.com";
}

/** Google verifies a company's address on a personal account too, and that account outlasts its owner's job. */
function isInDomains(domains: string[], { emails, hostedDomain }: Person, signIn: SignInConfig): boolean {
  if (isGoogle(signIn) && !domains.includes(hostedDomain ?? "")) return false;
  return emails.some((email) => domains.includes(email.replace(/^[^@]*@/, "")));
}

function roleUnder(roles: RolesConfig | undefined, person: Person, signIn: SignInConfig): Role | null {
  const { emails, groups } = person;
  const holds = (role: Role): boolean => {
    const holders = roles?.[role];
    if (!holders) return false;
    return (
      holders.groups.some((group) => groups.includes(spelling(signIn, group))) ||
      emails.some((email) => holders.emails.includes(email)) ||
      isInDomains(holders.domains, person, signIn)
    );
  };
  return highestRole(Role.options.filter(holds));
}

/** A user name means the same person only on the forge that signed them in, or where the operator says that it does. */
function sharesNames({ type, url, usernameClaim }: SignInConfig, { forge, source }: Project): boolean {
  if (type === "oidc") return usernameClaim !== undefined;
  const place = "git" in source ? forgePlace(forge, source.git).url : undefined;
  return place !== undefined && URL.canParse(place) && new URL(place).host === new URL(url).host;
}

export function rightsOf(person: Person, signIn: SignInConfig, { roles, projects }: Grants): Rights {
  const role = roleUnder(roles, person, signIn);
  const held = projects.map((project) => ({ project, role: roleUnder(project.roles, person, signIn) }));
  return {
    name: person.name,
    id: person.id,
    role,
    ...(person.groupsOmitted && { groupsOmitted: true }),
    projects: Object.fromEntries(held.flatMap((each) => (each.role ? [[each.project.name, each.role]] : []))),
    authorIn: held.flatMap((each) =>
      (role ?? each.role) && sharesNames(signIn, each.project) ? each.project.name : [],
    ),
  };
}

/** Keeps every group that a role names, and as many others as fit, since a role may name them later. */
export function openSession(person: Person, signIn: SignInConfig, { roles, projects }: Grants, now: number): Session {
  const named = new Set(
    [roles, ...projects.map((project) => project.roles)]
      .flatMap((each) => Role.options.flatMap((role) => each?.[role]?.groups ?? []))
      .map((group) => spelling(signIn, group)),
  );
  const all = [...new Set(person.groups.map((group) => spelling(signIn, group)))];
  const groups = all.filter((group) => named.has(group));
  for (const group of all.filter((each) => !named.has(each))) {
    if (Buffer.byteLength(JSON.stringify([...groups, group])) > GROUP_BYTES) break;
    groups.push(group);
  }
  const session = randomBytes(12).toString("base64url");
  return { ...person, groups, session, until: now + parseDuration(signIn.session) };
}
