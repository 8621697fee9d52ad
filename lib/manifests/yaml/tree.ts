import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type Scalar as ScalarNode } from "yaml";
import { limits } from "@/lib/model/limits";
import { overLimit, Unreadable } from "@/lib/manifests/limits";
import type { UnlocatedProblem } from "@/lib/manifests/manifest";
import { restoreBraces } from "@/lib/manifests/variables";
import { invalidYaml } from "./explain";
import { readPlain, readTagged, toJson, toKey, type Scalar } from "./scalars";
import type { Syntax } from "./syntax";

/** A value as it was written. Aliases share their nodes, so a tree is never larger than its text. */
export interface YamlNode {
  /** The line within the YAML document. A map's value has its key's line. */
  line: number;
  content: string | number | boolean | null | YamlNode[] | Map<string, YamlNode>;
  /** The values in it and its levels, with aliases expanded. */
  size: number;
  depth: number;
}

export interface Tree {
  root: YamlNode;
  /** The values that aliases add. */
  aliased: number;
  warnings: (UnlocatedProblem & { line: number })[];
}

type Entry = Pair<ParsedNode, ParsedNode | null>;

const OWN_TAG = "tag:yaml.org,2002:";
const MAX_WARNINGS = 20;

function collection(line: number, content: YamlNode[] | Map<string, YamlNode>): YamlNode {
  let [size, depth] = [1, 1];
  for (const child of content.values()) {
    size += child.size;
    depth = Math.max(depth, child.depth + 1);
  }
  if (depth > limits.nesting) throw new Unreadable(overLimit.nesting, line);
  return { line, content, size, depth };
}

function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.source === "<<" && (key.tag ? key.tag === `${OWN_TAG}merge` : key.type === "PLAIN");
}

class Builder {
  aliased = 0;
  readonly warnings: Tree["warnings"] = [];
  /** An anchor has no value while its own content is being read. */
  private readonly anchors = new Map<string, { node: ParsedNode; value?: YamlNode }>();

  constructor(private readonly syntax: Syntax) {}

  value(node: ParsedNode | null, line: number): YamlNode {
    if (!node) return { line, content: null, size: 1, depth: 0 };
    if (isAlias(node)) {
      const { value } = this.anchored(node.source, line);
      this.aliased += value.size;
      if (this.aliased > limits.aliasValues) throw new Unreadable(overLimit.aliases, line);
      return { ...value, line };
    }
    if (node.tag && node.tag !== "!" && !node.tag.startsWith(OWN_TAG)) {
      const message = "A word that starts with ! is a YAML tag. It is ignored, as kubectl ignores it.";
      this.warn(line, "ignored-tag", message, "If it is part of the value, put the value in quotes.");
    }
    if (!node.anchor) return this.content(node, line);
    const anchor: { node: ParsedNode; value?: YamlNode } = { node };
    this.anchors.set(node.anchor, anchor);
    return (anchor.value = this.content(node, line));
  }

  private content(node: ParsedNode, line: number): YamlNode {
    if (isSeq(node))
      return collection(
        line,
        node.items.map((item) => this.item(item)),
      );
    if (isMap(node)) return collection(line, this.fields(node.items, node.flow));
    const scalar = isScalar(node) ? this.scalar(node) : null;
    if (typeof scalar === "number" && !Number.isFinite(scalar)) {
      throw invalidYaml("Kubernetes has no infinity or not-a-number", "Put the value in quotes.", line);
    }
    return { line, content: toJson(scalar), size: 1, depth: 0 };
  }

  private item(node: ParsedNode): YamlNode {
    const line = this.lineOf(node);
    const [only] = isMap(node) && node.flow && this.syntax.text[node.range[0]] !== "{" ? node.items : [];
    const word = only && this.wordWithColon(only);
    return word === undefined ? this.value(node, line) : { line, content: word, size: 1, depth: 0 };
  }

  /** Inside brackets kubectl reads `host:,` as text, where the standard sees a key. */
  private wordWithColon({ key }: Entry): string | undefined {
    if (!isScalar(key) || key.type !== "PLAIN" || !key.source) return undefined;
    const after = this.syntax.text.slice(key.range[1], key.range[1] + 2);
    return /^:[,\]}]/.test(after) ? `${restoreBraces(key.source)}:` : undefined;
  }

  private fields(entries: Entry[], inBrackets: boolean | undefined): Map<string, YamlNode> {
    const fields = new Map<string, YamlNode>();
    const written = new Set<string>();
    for (const entry of entries) {
      const line = this.lineOf(entry.key);
      if (isMergeKey(entry.key)) {
        for (const [key, value] of this.merged(entry.value, line)) {
          if (written.delete(key)) this.overridden(key, line);
          fields.set(key, value);
        }
        continue;
      }
      const key = (inBrackets ? this.wordWithColon(entry) : undefined) ?? this.key(entry.key, line);
      if (written.has(key)) this.repeated(key, line);
      if (/^[\u00a0\u2000-\u200b\u3000]/.test(key)) {
        const message =
          "This line is indented with characters that only look like spaces, so they are part of its key.";
        this.warn(line, "odd-indentation", message, "Type the indentation again.");
      }
      written.add(key);
      fields.set(key, this.value(entry.value, line));
    }
    return fields;
  }

  /** Resolves a `<<` merge key. Where several maps have a key, the first wins. */
  private merged(node: ParsedNode | null, line: number): [string, YamlNode][] {
    const { content } = this.value(node, line);
    const sources = Array.isArray(content) ? content.map((item) => item.content) : [content];
    return sources.reverse().flatMap((source) => {
      if (source instanceof Map) return [...source];
      throw invalidYaml("<< takes a map or a list of maps", "Write `<<: *name`, where &name marks a map.", line);
    });
  }

  private key(written: ParsedNode, line: number): string {
    const node = isAlias(written) ? this.anchored(written.source, line).node : written;
    if (!isScalar(node))
      throw invalidYaml("a key is a map or a list", "If it is meant as text, put it in quotes.", line);
    if (written === node && node.anchor) this.value(node, line);
    const scalar = this.scalar(node);
    if (scalar === null) throw invalidYaml("a key is empty or null", "Name the key, or put it in quotes.", line);
    return toKey(scalar);
  }

  private scalar(node: ScalarNode.Parsed): Scalar {
    const text = restoreBraces(node.source);
    if (!node.tag) return node.type === "PLAIN" ? readPlain(text) : text;
    // A variable gets its type from the cluster's schema.
    if (!node.tag.startsWith(OWN_TAG) || text !== node.source) return text;
    const tag = node.tag.slice(OWN_TAG.length);
    const value = readTagged(tag, text);
    const line = this.lineOf(node);
    if (tag === "binary" && String(value).includes("\ufffd")) {
      const message = "!!binary is decoded into text, as with kubectl, and these bytes do not survive that.";
      this.warn(line, "not-utf-8", message, "Remove the tag, and put the base64 in binaryData or a Secret's data.");
    }
    if (value !== undefined) return value;
    throw invalidYaml(`the value does not fit its tag !!${tag}`, "Correct the value, or remove the tag.", line);
  }

  private anchored(name: string, line: number): { node: ParsedNode; value: YamlNode } {
    const anchor = this.anchors.get(name);
    if (anchor?.value) return { node: anchor.node, value: anchor.value };
    if (anchor) throw invalidYaml("an alias stands inside its own anchor", "Move the alias out of it.", line);
    const fix =
      "Define the anchor earlier in the same document; none reaches past ---. Put text that starts with * in quotes.";
    throw invalidYaml("a word that starts with * is an alias, and this one has no anchor", fix, line);
  }

  private repeated(key: string, line: number): void {
    const fix =
      key === "kind" || key === "apiVersion"
        ? "If a new object starts here, put a line with --- above it."
        : "Remove one of them.";
    this.warn(line, "repeated-key", `The key ${key} is written twice. The last one wins, as with kubectl.`, fix);
  }

  private overridden(key: string, line: number): void {
    const message = `This << overrides the key ${key} that is written above it, as with kubectl.`;
    this.warn(line, "repeated-key", message, "Put << first, so that the keys after it win.");
  }

  private warn(line: number, code: string, message: string, fix: string): void {
    if (this.warnings.length < MAX_WARNINGS) this.warnings.push({ code, message, fix, line });
  }

  private lineOf(node: ParsedNode): number {
    return this.syntax.lineOf(node.range[0]);
  }
}

/** Gives a document's nodes the meaning that they have to kubectl. */
export function buildTree(syntax: Syntax): Tree {
  const builder = new Builder(syntax);
  const root = builder.value(syntax.root, syntax.lineOf(syntax.root?.range[0] ?? 0));
  return { root, aliased: builder.aliased, warnings: builder.warnings };
}
