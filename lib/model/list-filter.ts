import { DEFAULT_CLUSTER } from "./cluster-names";
import type { Environment, ListQuery } from "./environment";
import { matchesSelector, parseSelector } from "./selector";

type Searchable = Pick<Environment, "name" | "branch" | "project" | "owner" | "labels"> &
  Partial<Pick<Environment, "commit" | "commitMessage" | "components">>;

function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/** What the words of `q` are looked for in. */
export function searchTextOf(environment: Searchable): string {
  const { name, branch, project, commit, commitMessage, owner, labels, components = [] } = environment;
  // Nearly every environment has the fallbacks, so they would find them all.
  const own = components.flatMap((each) => (each.origin === "fallback" ? [] : [each.commit, each.commitMessage]));
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return fold([name, branch, project, commit, commitMessage, owner, ...own, ...pairs].join("\n"));
}

/** Whether an environment belongs in a list, for the server and the browser alike. Throws for a bad selector. */
export function matchesQuery<T extends Searchable & Partial<Pick<Environment, "status" | "cluster">>>(
  query: ListQuery,
  textOf: (environment: T) => string = searchTextOf,
): (environment: T) => boolean {
  const selector = parseSelector(query.selector ?? "");
  const words = fold(query.q ?? "").match(/\S+/g) ?? [];
  return (environment) => {
    const passes =
      (!query.status || environment.status === query.status) &&
      (!query.project || environment.project === query.project) &&
      (!query.cluster || (environment.cluster ?? DEFAULT_CLUSTER) === query.cluster) &&
      (!query.owner || environment.owner === query.owner) &&
      matchesSelector(selector, environment.labels);
    if (!passes || words.length === 0) return passes;
    const text = textOf(environment);
    return words.every((word) => text.includes(word));
  };
}
