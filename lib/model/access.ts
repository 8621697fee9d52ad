import { originOf } from "./names";
import type { Rights, Role } from "./rights";
import { roles } from "./roles";
import { enumerate } from "./text";

/** A record or a row of the list. A project alone stands for a launch, and no project for the whole installation. */
export interface Subject {
  project: string | null;
  owner?: string;
  ownerId?: string;
  ownedByAuthor?: boolean;
}

/** The least role for each permission: on what is one's own, and on anybody's. */
const permissions = {
  read: { own: "viewer", any: "viewer", words: "see this" },
  logs: { own: "developer", any: "developer", words: "read logs" },
  launch: { own: "developer", any: "developer", words: "launch" },
  redeploy: { own: "developer", any: "developer", words: "deploy" },
  clone: { own: "developer", any: "developer", words: "clone an environment" },
  cancel: { own: "developer", any: "developer", words: "cancel an operation" },
  bulk: { own: "developer", any: "developer", words: "act on several environments" },
  restart: { own: "developer", any: "developer", words: "restart" },
  test: { own: "developer", any: "developer", words: "run tests" },
  run: { own: "developer", any: "developer", words: "run a Job" },
  wake: { own: "developer", any: "developer", words: "wake an environment" },
  keep: { own: "developer", any: "developer", words: "extend or hold an environment" },
  share: { own: "developer", any: "developer", words: "share an environment" },
  exec: { own: "developer", any: "developer", words: "run commands in an environment" },
  portForward: { own: "developer", any: "developer", words: "forward an environment's ports" },
  change: { own: "developer", any: "operator", words: "change what it runs, or its settings" },
  replace: { own: "developer", any: "operator", words: "replace or adopt its objects" },
  rollback: { own: "developer", any: "operator", words: "roll it back" },
  reset: { own: "developer", any: "operator", words: "reset it" },
  sleep: { own: "developer", any: "operator", words: "put it to sleep" },
  pin: { own: "admin", any: "admin", words: "pin or unpin an environment" },
  release: { own: "developer", any: "operator", words: "end somebody else's hold" },
  teardown: { own: "developer", any: "operator", words: "tear it down" },
  cleanUp: { own: "operator", any: "operator", words: "run clean-up" },
  approveBrake: { own: "admin", any: "admin", words: "approve what the brake has stopped" },
  tokens: { own: "admin", any: "admin", words: "manage API tokens" },
  administer: { own: "admin", any: "admin", words: "see how the server is set up" },
} as const satisfies Record<string, { own: Role; any: Role; words: string }>;
export type Permission = keyof typeof permissions;

/** A role in a single project never gives these. */
const installationWide: Permission[] = ["approveBrake", "administer"];

function rank(role: Role | null | undefined): number {
  return role ? roles.indexOf(role) : -1;
}

export function highestRole(held: (Role | null | undefined)[]): Role | null {
  return roles[Math.max(-1, ...held.map(rank))] ?? null;
}

function roleIn({ role, projects }: Rights, project: string | null): Role | null {
  const there = project !== null && Object.hasOwn(projects, project) ? projects[project] : undefined;
  return there && rank(there) > rank(role) ? there : role;
}

/** For whoever holds the cluster's own credentials, the link of a server without a provider, or the admin token. */
export function everyRight({ name, id = name }: { name: string; id?: string }): Rights {
  return { name, id, role: "admin", projects: {}, authorIn: [] };
}

export function hasAnyRole({ role, projects }: Rights): boolean {
  return role !== null || Object.keys(projects).length > 0;
}

/** A name counts only if it came from a forge, and that forge is the one that knows the caller by it. */
function isOwn({ id, name, authorIn }: Rights, { project, owner, ownerId, ownedByAuthor }: Subject): boolean {
  if (ownerId === id) return true;
  if (ownerId !== undefined && !ownedByAuthor) return false;
  return project !== null && authorIn.includes(project) && owner?.toLowerCase() === name.toLowerCase();
}

export function may(rights: Rights, permission: Permission, subject: Subject): boolean {
  const held = rank(roleIn(rights, subject.project));
  return (
    held >= rank(permissions[permission].any) || (held >= rank(permissions[permission].own) && isOwn(rights, subject))
  );
}

/** Such as "viewer of every project, developer of shop". */
export function describeRoles({ role, projects }: Rights): string {
  const higher = roles.slice(rank(role) + 1).flatMap((each) => {
    const names = Object.keys(projects).filter((project) => projects[project] === each);
    return names.length > 0 ? `${each} of ${enumerate(names, 4)}` : [];
  });
  return [...(role ? [`${role} of every project`] : []), ...higher].join(", ");
}

function withArticle(role: Role): string {
  return `${/^[ao]/.test(role) ? "an" : "a"} ${role}`;
}

export const GROUPS_OMITTED =
  "Your identity provider left your groups out, as it does when there are too many, so their roles are missing. Its admin can have it send only the groups that are assigned to Offshoot.";

/** Adds to the reason for a refusal that the caller may well have the role. */
export function withGroupsCaveat({ groupsOmitted }: Rights, reason: string): string {
  return groupsOmitted ? `${reason} ${GROUPS_OMITTED}` : reason;
}

/** A sentence or two for somebody who may not, and else undefined. */
export function whyNot(rights: Rights, permission: Permission, subject: Subject): string | undefined {
  if (may(rights, permission, subject)) return undefined;
  const { own, any, words } = permissions[permission];
  const { project, owner } = subject;
  const held = roleIn(rights, project);
  const place = project ?? "every project";
  if (rank(held) >= rank(own)) {
    return withGroupsCaveat(
      rights,
      `Only its owner${owner ? ` (${owner})` : ""} or ${withArticle(any)} of ${place} may ${words}.`,
    );
  }
  const needed = isOwn(rights, subject) ? own : any;
  const yours = held ? ` You are ${withArticle(held)}.` : "";
  return withGroupsCaveat(rights, `It takes ${withArticle(needed)} of ${place} to ${words}.${yours}`);
}

/** As `whyNot`, for when no environment is chosen yet: one of the caller's own, in any one project, is enough. */
export function whyNowhere(rights: Rights, permission: Permission): string | undefined {
  if (installationWide.includes(permission)) return whyNot(rights, permission, { project: null });
  const { own, words } = permissions[permission];
  const allowed = rank(highestRole([rights.role, ...Object.values(rights.projects)])) >= rank(own);
  return allowed ? undefined : withGroupsCaveat(rights, `It takes ${withArticle(own)} to ${words}.`);
}

/** The right that a bulk action needs over one environment. */
export function bulkPermission(
  type: "teardown" | "sleep" | "extend" | "redeploy" | "recover",
  name: string,
): Permission {
  return originOf(name) !== "managed" || type === "recover" ? "cleanUp" : type === "extend" ? "keep" : type;
}
