import { createHash } from "node:crypto";
import { hideBraces } from "@/lib/manifests/variables";
import { parseSyntax } from "./syntax";
import { buildTree, type Tree } from "./tree";

/** In characters of source. A tree takes about ten times as many bytes. */
const CACHE_SIZE = 4_000_000;

/** Variables are filled in later, so every environment of a project shares these. The least recently used is first. */
const cache = new Map<string, { tree: Tree; weight: number }>();
let cached = 0;

/** Throws `Unreadable`. The tree is shared and must not be changed. */
export function parseDocument(text: string): Tree {
  const key = createHash("sha256").update(text, "utf16le").digest("base64");
  let entry = cache.get(key);
  if (entry) cache.delete(key);
  else {
    // Parsed from a copy: a slice of a string keeps all of that string, here the whole file, in memory.
    const tree = buildTree(parseSyntax(hideBraces(structuredClone(text))));
    entry = { tree, weight: Math.max(text.length, tree.root.size * 10) + 100 };
    if (entry.weight > CACHE_SIZE) return tree;
    cached += entry.weight;
  }
  cache.set(key, entry);
  if (cached > CACHE_SIZE) evict();
  return entry.tree;
}

function evict(): void {
  for (const [key, { weight }] of cache) {
    if (cached <= CACHE_SIZE * 0.9) return;
    cache.delete(key);
    cached -= weight;
  }
}
