import type { Component, ComponentCommits, ComponentState } from "./component";
import { allComponents, componentKey, SOURCE } from "./component-commits";
import type { Pipeline } from "./forge";
import type { Plan } from "./plan";
import { enumerate, shortCommit } from "./text";

interface Running<Item> {
  source?: Item;
  components?: Item[];
}

/** The components and then the source, in the order in which people care about them. */
export function shownComponents<Item>({ source, components = [] }: Running<Item>): Item[] {
  return source ? [...components, source] : components;
}

export function isOutdated({ commit, latestCommit }: ComponentState): boolean {
  return latestCommit !== undefined && latestCommit !== commit;
}

/** Those that differ from `before`, or else those that run the environment's own branch. The source comes last. */
export function leadingComponents(now: ComponentCommits, before?: ComponentCommits): Component[] {
  const all = shownComponents(now);
  const earlier = allComponents(before).map(componentKey);
  const changed = before ? all.filter((each) => !earlier.includes(componentKey(each))) : [];
  return [changed, all.filter(({ origin }) => origin !== "fallback")].find(({ length }) => length > 0) ?? all;
}

/** The one that stands for them all where there is room for one. */
export function leadingComponent(now: ComponentCommits, before?: ComponentCommits): Component | undefined {
  const leading = leadingComponents(now, before);
  return leading.find(({ name, origin }) => name !== SOURCE && origin === "branch") ?? leading[0];
}

/** Such as "web 91be07d over 3f9c2ab". It is empty if no component's commit changes. */
export function describeMoves(plan: Plan): string {
  const before = new Map(plan.previousComponents?.map(({ name, commit }) => [name, commit]));
  const moved = plan.launch
    ? leadingComponents(plan)
    : allComponents(plan).filter(({ name, commit }) => before.get(name) !== commit);
  const named = moved.filter(({ name }) => name !== SOURCE);
  const phrases = (named.length > 0 ? named : moved).map(({ name, commit }) => {
    const last = before.get(name);
    return `${name} ${shortCommit(commit)}${last ? ` over ${shortCommit(last)}` : ""}`;
  });
  return enumerate(phrases, 3);
}

/** A branch of several repositories is built only if none of them is still building or has failed. */
export function worstPipeline(pipelines: (Pipeline | undefined)[]): Pipeline | undefined {
  const states = ["failed", "building", "built", "none"];
  return states.flatMap((state) => pipelines.find((each) => each?.state === state) ?? [])[0];
}

/** What each component is set to, by name. */
export function setComponents({ components = [] }: Running<Component>): Record<string, string> {
  return Object.fromEntries(
    components.flatMap(({ name, branch, origin }) => (origin === "override" ? [[name, branch]] : [])),
  );
}
