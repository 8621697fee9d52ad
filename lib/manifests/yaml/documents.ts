import { itemsOfLongList } from "./long-lists";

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
