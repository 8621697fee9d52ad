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
export function itemsOfLongList(text: string): Iterable<Item> | undefined {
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
