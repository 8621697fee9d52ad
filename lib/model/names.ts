import type { MergeRequest } from "./forge";
import { shorten } from "./text";

export const origins = ["managed", "unmanaged", "leftover"] as const;

/** A managed environment's name is a DNS label, so it has neither a dot nor an underscore. */
export function originOf(name: string): (typeof origins)[number] {
  return /^leftover_[^.]+$/.test(name) ? "leftover" : /^namespace_.|.\.[^.]+$/.test(name) ? "unmanaged" : "managed";
}

export interface Named {
  name: string;
  branch: string | null;
  project?: string | null;
  ownName?: boolean;
  cluster?: string;
  request?: Pick<MergeRequest, "fork" | "sourceBranch" | "reference">;
}

/** An environment's title: its branch, or else its name without the part that only makes it unique. */
export function titleOf({ name, branch, request }: Named): string {
  // A fork's branch is called `fork:12`, which tells a person nothing.
  if (request?.fork) return `${request.sourceBranch} (fork)`;
  return branch ?? name.replace(name.includes(".") ? /\.[^.]*$/ : /^(namespace|leftover)_/, "");
}

/** What tells an environment from others of its title and project, if there can be any. */
function distinctionOf({ name, branch, ownName }: Named): string | undefined {
  const origin = originOf(name);
  if (origin === "managed") return ownName ? name : undefined;
  if (origin === "leftover") return origin;
  if (branch !== null) return name.replace(/^namespace_/, "");
  return name.includes(".") ? name.slice(name.lastIndexOf(".") + 1) : undefined;
}

/** What follows an environment's title so that no two read the same. Where there is only one project, it is left out. */
export function qualifiersOf(environment: Named, onlyProject?: string): string[] {
  const { project, request } = environment;
  const qualifiers = [
    request?.fork && request.reference,
    distinctionOf(environment),
    project !== onlyProject && project,
    environment.cluster,
  ];
  return qualifiers.flatMap((qualifier) => qualifier || []);
}

/** The title and its qualifiers, for a sentence: "qa/pay (pay-full, shop)". */
export function fullTitleOf(environment: Named, onlyProject?: string): string {
  const { request } = environment;
  const qualifiers = qualifiersOf(environment, onlyProject).join(", ");
  if (request?.fork) return `${shorten(request.sourceBranch)} (fork ${qualifiers})`;
  return shorten(titleOf(environment)) + (qualifiers && ` (${qualifiers})`);
}

/** Kind and name, as messages, consents and problems write an object. */
export function objectLabel({ kind, name }: { kind: string; name: string }): string {
  return `${kind}/${name}`;
}

/** Who can open an environment's address, by its `access`. */
export const accessWords = { team: "Team only", public: "Public", open: "Open to anybody" };
