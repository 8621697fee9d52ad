import type { MergeRequest } from "./forge";

export const origins = ["managed", "unmanaged", "leftover"] as const;

/** A managed environment's name is a DNS label, so it has neither a dot nor an underscore. */
export function originOf(name: string): (typeof origins)[number] {
  return /^leftover_[^.]+$/.test(name) ? "leftover" : /^namespace_.|.\.[^.]+$/.test(name) ? "unmanaged" : "managed";
}

interface Named {
  name: string;
  branch: string | null;
  request?: Pick<MergeRequest, "fork" | "sourceBranch">;
}

/** An environment's title: its branch, or else its name without the part that only makes it unique. */
export function titleOf({ name, branch, request }: Named): string {
  // A fork's branch is called `fork:12`, which tells a person nothing.
  if (request?.fork) return `${request.sourceBranch} (fork)`;
  return branch ?? name.replace(name.includes(".") ? /\.[^.]*$/ : /^(namespace|leftover)_/, "");
}
