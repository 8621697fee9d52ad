import { hash } from "node:crypto";
import { branchSlug } from "@/lib/sources/names";

/** Equals GitLab's `CI_ENVIRONMENT_SLUG` for an environment of this name, such as `review/fix-login`. */
export function environmentSlug(name: string): string {
  const dashed = name.toLowerCase().replace(/[^a-z0-9]/gu, "-");
  const slug = (/^[a-z]/.test(dashed) ? dashed : `env-${dashed}`).replace(/-+/g, "-");
  if (slug === name && slug.length <= 24) return slug.replace(/-$/, "");
  const suffix = BigInt(`0x${hash("sha256", name)}`).toString(36);
  return `${slug.slice(0, 17).replace(/-$/, "")}-${suffix.slice(-6)}`;
}

/** Finds branches by the names that pipelines make of them. */
export class SlugIndex {
  private readonly plain = new Map<string, Set<string>>();
  private readonly hashed = new Map<string, Set<string>>();

  constructor(branches: Iterable<string>) {
    const add = (slugs: Map<string, Set<string>>, slug: string, branch: string): unknown =>
      slugs.set(slug, (slugs.get(slug) ?? new Set<string>()).add(branch));
    for (const branch of branches) {
      const slug = branchSlug(branch);
      add(this.plain, slug, branch);
      add(this.plain, environmentSlug(branch), branch);
      for (const name of new Set([branch, slug])) add(this.hashed, environmentSlug(`review/${name}`), branch);
    }
  }

  /**
   * The branches that a label's value or a namespace's name may stand for. A slug with a hash counts after any
   * prefix. One without must be all that is left without one of `prefixes`, or `review-not-main` would be `main`.
   */
  branchesOf(value: string, prefixes: readonly string[]): string[] {
    const words = value.split("-");
    const found = [
      ...words.map((_, from) => this.hashed.get(words.slice(from).join("-"))),
      ...["", ...prefixes].map((prefix) => value.startsWith(prefix) && this.plain.get(value.slice(prefix.length))),
    ];
    return [...(found.find(Boolean) || [])];
  }
}
