import type { ComponentCommits, ComponentState } from "@/lib/model/component";
import { leadingComponents } from "@/lib/model/component-words";
import { shortCommit } from "@/lib/model/text";
import { clip, type Style } from "./style";
import { fittedTable } from "./table";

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
