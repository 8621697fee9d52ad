import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { hideBraces } from "@/lib/manifests/variables";
import { parseSyntax } from "./syntax";
import { buildTree, type Tree } from "./tree";

/** In characters of source. A tree takes about ten times as many bytes. */
const CACHE_SIZE = 4_000_000;

/** Variables are filled in later, so every environment of a project shares these. */
const cache = new LRUCache<string, Tree>({ maxSize: CACHE_SIZE });

/** Throws `Unreadable`. The tree is shared and must not be changed. */
export function parseYamlDocument(text: string): Tree {
  const key = createHash("sha256").update(text, "utf16le").digest("base64");
  const known = cache.get(key);
  if (known) return known;
  // Parsed from a copy: a slice of a string keeps all of that string, here the whole file, in memory.
  const tree = buildTree(parseSyntax(hideBraces(structuredClone(text))));
  cache.set(key, tree, { size: Math.max(text.length, tree.root.size * 10) + 100 });
  return tree;
}
