import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit, type Document } from "yaml";
import { mapAt, setAt, valueAt } from "@/lib/kube/path";
import { problem, type Problem } from "@/lib/model/problem";

export interface ConfigDocument {
  /** Maps, lists and text. Undefined when the file is not YAML. */
  value: unknown;
  problems: Problem[];
  /** The line of the key at `path`, or of the nearest one above it. */
  lineOf(path: readonly PropertyKey[]): number | undefined;
}

const syntaxFixes: Record<string, string> = {
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  DUPLICATE_KEY: "Keep one of the two.",
};
const usualFix =
  "Check the indentation. Put a value in quotes if it holds a colon and a space, or ${NAME} inside { } or [ ].";

/** Undoes what copying from a web page or a chat does to a file. */
function withoutPasteArtifacts(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w* *$/gm, "")
    .replace(/^[ \u00a0]+|[ \u00a0]+$|(?<=[:,-])\u00a0/gm, (spaces) => " ".repeat(spaces.length));
}

/** A key with nothing after it counts as left out, except that a project, cluster or parameter is declared by its name. */
function withoutEmpty(value: unknown, path: string[]): unknown {
  if (path.length > 8 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.filter((item) => item !== null);
  const declares =
    (path.length === 1 && ["projects", "clusters"].includes(path[0] ?? "")) ||
    (path.length === 3 && path[2] === "parameters");
  // As in Compose files, a top-level x- key is a place to keep anchors.
  const entries = Object.entries(value).filter(([key]) => path.length > 0 || !key.startsWith("x-"));
  return Object.fromEntries(
    entries.flatMap(([key, item]) =>
      item === null ? (declares ? [[key, {}]] : []) : [[key, withoutEmpty(item, [...path, key])]],
    ),
  );
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const segment of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === segment) : undefined;
    node = isSeq(node) ? node.items[Number(segment)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0];
  }
  return offset;
}

/** A chart's values keep their numbers, booleans and nulls, which mean something to Helm. */
function withChartValues(texts: unknown, typed: unknown): unknown {
  for (const project of Object.keys(mapAt(texts, ["projects"]) ?? {})) {
    const path = ["projects", project, "helm", "values"];
    if (mapAt(texts, path)) setAt(texts, path, valueAt(typed, path));
  }
  return texts;
}

export function readYaml(text: string, file: string): ConfigDocument {
  const lineCounter = new LineCounter();
  const lineAt = (offset?: number): number | undefined =>
    offset === undefined ? undefined : lineCounter.linePos(offset).line;
  const problems: Problem[] = [];
  const report = (offset: number | undefined, message: string, fix: string): void => {
    const line = lineAt(offset);
    if (!problems.some((other) => other.line === line))
      problems.push(problem({ code: "bad-yaml", message, fix, file, line }));
  };

  const all = parseAllDocuments(withoutPasteArtifacts(text), {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: "silent",
  });
  const errors = all.flatMap((document) => document.errors);
  // What follows a tab is misread, so the other errors would only distract.
  const tabs = errors.filter(({ code }) => code === "TAB_AS_INDENT");
  for (const { pos, message, code } of tabs.length > 0 ? tabs.slice(0, 1) : errors)
    report(pos[0], `This is not valid YAML: ${message}.`, syntaxFixes[code] ?? usualFix);
  const [document, second] = all.filter(({ contents }) => contents && !(isScalar(contents) && contents.value === null));
  if (second) report(second.contents?.range[0], "A second YAML document starts here.", "Put all projects in one.");
  const lineOf: ConfigDocument["lineOf"] = (path) => lineAt(document && offsetOf(document, path));
  if (errors.some(({ code }) => code !== "DUPLICATE_KEY")) return { value: undefined, problems, lineOf };
  if (!document) return { value: {}, problems, lineOf };

  const typed = document.clone();
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "number" || typeof node.value === "boolean") node.value = node.source;
      if (node.type === "PLAIN" && /^[“‘„].*[”’“]$/.test(String(node.value)))
        report(
          node.range?.[0],
          "This value is in curly quotes, which YAML takes as part of it.",
          'Use straight ones: ".',
        );
    },
    Alias(_key, node) {
      if (!node.resolve(document))
        report(node.range?.[0], `No anchor &${node.source} comes before this alias.`, "Define it, or quote the value.");
    },
  });
  try {
    const options = { maxAliasCount: 10_000 };
    return { value: withChartValues(withoutEmpty(document.toJS(options), []), typed.toJS(options)), problems, lineOf };
  } catch (error) {
    if (problems.length === 0) report(undefined, `This is not valid YAML: ${String(error)}.`, "Check its aliases.");
    return { value: undefined, problems, lineOf };
  }
}
