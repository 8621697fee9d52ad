/** The name that a project's `source` has among its repositories and components. */
export const SOURCE = "source";

interface Commits {
  name: string;
  commit: string;
  head?: string;
}

interface Running<Item> {
  source?: Item;
  components?: Item[];
}

/** The source and the components. It is empty for a project without components. */
export function allComponents<Item>({ source, components = [] }: Running<Item> = {}): Item[] {
  return source ? [source, ...components] : components;
}

/** The commit that a component's branch was at. */
export function headOf({ head, commit }: Commits): string {
  return head ?? commit;
}

/** The `commits` of a request that deploys exactly these again. */
export function exactCommits(running: Running<Commits>): Record<string, string> | undefined {
  const all = allComponents(running);
  return all.length > 0 ? Object.fromEntries(all.map((each) => [each.name, headOf(each)])) : undefined;
}

/** Whether it is the commit of the source or of a component. */
export function runsCommit(running: Running<Commits> & { commit: string | null }, commit: string): boolean {
  return running.commit === commit || allComponents(running).some((each) => [each.commit, each.head].includes(commit));
}

/** Changes with all that a deploy decides about a component. */
export function componentKey({ name, origin, branch, commit }: Commits & { origin: string; branch: string }): string {
  return [name, origin, branch, commit].join(" ");
}
