import { isMap } from "@/lib/kube/object";

/** Where an item starts in the List's text, and the item as a document of its own. */
type Item = [start: number, text: string];

/** Shorter Lists are parsed whole. */
const LONG = 100_000;

function isJsonList(text: string): boolean {
  try {
    const list: unknown = JSON.parse(text);
    return isMap(list) && list.kind === "List" && Array.isArray(list.items) && list.items.every(isMap);
  } catch {
    return false;
  }
}

function* jsonItems(text: string): Generator<Item> {
  let [depth, start, inString, inItems] = [0, 0, false, false];
  for (const { 0: token, index } of text.matchAll(/\\.|["{}[\]]/g)) {
    if (token === '"') {
      if (!inString && depth === 1) inItems = text.startsWith('"items"', index);
      inString = !inString;
    } else if (inString) continue;
    else if (token === "{" || token === "[") {
      if (depth++ === 2) start = index;
    } else if (--depth === 2 && inItems) yield [start, text.slice(start, index + 1)];
  }
}

function* yamlItems(text: string, from: number, to: number, indent: string): Generator<Item> {
  for (let start = from; start < to;) {
    const next = text.indexOf(`\n${indent}- `, start);
    const end = next < 0 || next >= to ? to : next + 1;
    yield [start, `${indent} ${text.slice(start + indent.length + 1, end)}`];
    start = end;
  }
}

/**
 * The items of a long List as `kubectl get` prints it, each as a document. A parser needs some hundred times a
 * document's size in memory, and a server can do other work between documents. Any other text gives nothing.
 */
function itemsOfLongList(text: string): Iterable<Item> | undefined {
  if (text.length < LONG) return undefined;
  if (text.trimStart().startsWith("{"))
    return text.includes('"List"') && isJsonList(text) ? jsonItems(text) : undefined;
  const opening = /(?<=^|\n)items:\n( *)- /.exec(text);
  // An alias may lead from one item to another.
  if (!opening || /[:,[-] *&[\w-]+\s/.test(text)) return undefined;
  const from = opening.index + "items:\n".length;
  const after = text.slice(from).search(/\n[a-zA-Z]/);
  const to = after < 0 ? text.length : from + after + 1;
  const frame = text.slice(0, opening.index) + text.slice(to);
  const usual = /^(apiVersion: v1|kind: List|metadata:( \{\})?| +(resourceVersion|selfLink): ""|#.*|)$/;
  const isList =
    frame.length < 1000 && /^kind: List$/m.test(frame) && frame.split("\n").every((line) => usual.test(line));
  return isList ? yamlItems(text, from, to, opening[1] ?? "") : undefined;
}

export interface DocumentText {
  text: string;
  /** How many lines of the file come before it. */
  offset: number;
  /** It follows a `...` with no `---` in between, where kubectl does not look. */
  afterEnd: boolean;
}

function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

export function lineAt(text: string, position: number): number {
  return countLines(text.slice(0, position)) + 1;
}

/** Cuts JSON objects that simply follow one another, as `jq` prints them. Anything else stays in one piece. */
function* jsonValues(text: string): Generator<string> {
  let start = 0;
  if (/^\s*\{\s*"/.test(text)) {
    const another = /\s*\{/y;
    let depth = 0;
    let inString = false;
    for (const { 0: token, index } of text.matchAll(/\\.|["{}'#]/g)) {
      if (token === '"') inString = !inString;
      else if (inString) continue;
      else if (token === "{") depth++;
      else if (token !== "}") break;
      else if (--depth === 0) {
        another.lastIndex = index + 1;
        if (!another.test(text)) break;
        yield text.slice(start, index + 1);
        start = index + 1;
      }
    }
  }
  yield text.slice(start);
}

const marker = /(?<=^|\n)(?:---|\.\.\.)(?=[ \t\n#]|$)/g;
const content = /(?:^|\n)(?!%(?:YAML|TAG) )[ \t]*[^ \t\n#]/;

/** The documents that hold more than comments. Like kubectl, it cuts at `---` before it parses. */
export function* documentsOf(file: string): Generator<DocumentText> {
  // Files that were joined with `cat` keep their byte order marks.
  const text = file.replace(/\r\n?/g, "\n").replace(/(^|\n)\ufeff+/g, "$1");
  const markers = text.matchAll(marker);
  let [start, offset, afterEnd] = [0, 0, false];
  while (start <= text.length) {
    const next: RegExpExecArray | undefined = markers.next().value;
    const end = next?.index ?? text.length;
    const piece = text.slice(start, end);
    if (content.test(piece)) {
      for (const value of jsonValues(piece)) {
        let counted = 0;
        for (const [at, item] of (afterEnd ? undefined : itemsOfLongList(value)) ?? [[0, value]]) {
          offset += countLines(value.slice(counted, at));
          counted = at;
          yield { text: item.endsWith("\n") ? item : `${item}\n`, offset, afterEnd };
        }
        offset += countLines(value.slice(counted));
      }
    } else offset += countLines(piece);
    afterEnd = next?.[0] === "...";
    start = end + 3;
  }
}
