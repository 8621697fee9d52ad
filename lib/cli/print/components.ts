import type { Component, ComponentCommits, ComponentState } from "@/lib/model/component";
import { allComponents, componentKey, SOURCE } from "@/lib/model/component-commits";
import type { Plan } from "@/lib/model/plan";
import { enumerate, shortCommit } from "@/lib/model/text";
import { clip, type Style } from "./style";
import { fittedTable } from "./table";

/** Those that differ from `before`, or else those that run the environment's own branch. The source comes last. */
export function leadingComponents(now: ComponentCommits, before?: ComponentCommits): Component[] {
  const all = [...(now.components ?? []), ...(now.source ? [now.source] : [])];
  const earlier = allComponents(before).map(componentKey);
  const changed = before ? all.filter((each) => !earlier.includes(componentKey(each))) : [];
  return [changed, all.filter(({ origin }) => origin !== "fallback")].find(({ length }) => length > 0) ?? all;
}

/** A commit, or the leading components' as one word, such as `web@3f9c2ab,+1`. */
export function commitCell(
  now: ComponentCommits & { commit: string | null },
  before?: ComponentCommits,
  most = 2,
): string {
  if (!now.components) return shortCommit(now.commit ?? "");
  const cells = leadingComponents(now, before).map(({ name, commit }) => `${name}@${shortCommit(commit)}`);
  return [...cells.slice(0, most), ...(cells.length > most ? [`+${cells.length - most}`] : [])].join(",");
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

export function printComponents(components: ComponentState[], style: Style): string[] {
  const rows = components.map(({ name, branch, origin, commit, commitMessage, latestCommit, request, pending }) => {
    const newer = latestCommit && latestCommit !== commit ? `newer: ${shortCommit(latestCommit)}` : undefined;
    const notes = [
      origin !== "branch" && style.dim(origin),
      request?.reference,
      (pending ?? newer) && style.yellow(pending?.message ?? newer ?? ""),
    ];
    return [name, branch, shortCommit(commit), clip(commitMessage, 50), notes.filter(Boolean).join("  ")];
  });
  return fittedTable(rows, style, { margin: 2, dispensable: [3] });
}
