import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";

export const root = join(import.meta.dirname, "..", "..");

export const pages = [
  "README.md",
  ...readdirSync(join(root, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

export const textOf = (page: string) => readFileSync(join(root, page), "utf8");

const trees = new Map<string, Root>();

export function nodesOf<Type extends Nodes["type"]>(text: string, type: Type) {
  const found: Extract<Nodes, { type: Type }>[] = [];
  if (!trees.has(text)) trees.set(text, fromMarkdown(text));
  visit(trees.get(text)!, (node) => void (node.type === type && found.push(node as (typeof found)[number])));
  return found;
}

const isInstalled = (program: string) => !spawnSync(program, ["--version"]).error;

/** A page's shell blocks in order, but for those that are marked `parse-only` or need what this machine lacks. */
export function runnableBlocks(page: string): string[] {
  return nodesOf(textOf(page), "code")
    .filter(({ lang, meta }) => lang === "sh" && meta !== "parse-only")
    .map(({ value }) => value)
    .filter((block) => (block.match(/\b(curl|jq)\b/g) ?? []).every(isInstalled));
}
