import type { Origin } from "./cleanup";

/** A managed environment's name is a DNS label, so it has neither a dot nor an underscore. */
export function originOf(name: string): Origin {
  return /^leftover_[^.]+$/.test(name) ? "leftover" : /^namespace_.|.\.[^.]+$/.test(name) ? "unmanaged" : "managed";
}

/** What people know an environment by: its branch, or else its name without what only keeps that unique. */
export function titleOf({ name, branch }: { name: string; branch: string | null }): string {
  return branch ?? name.replace(name.includes(".") ? /\.[^.]*$/ : /^(namespace|leftover)_/, "");
}
