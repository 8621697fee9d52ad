import { splitLines } from "@/lib/kube/watch";

export const LONGEST_LINE = 16_384;

export interface Stamped {
  /** With nine decimals, so that times compare as text. */
  time: string | null;
  text: string;
}

/** The kubelet's stamp is in the node's time zone, and older ones drop trailing zeros. */
const stamp = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)(?: |$)/;

function readStamped(line: string): Stamped {
  const [whole = "", seconds = "", fraction = "", zone = ""] = stamp.exec(line) ?? [];
  const inUtc = zone === "Z" || !whole ? seconds : (new Date(seconds + zone).toJSON()?.slice(0, 19) ?? seconds);
  const text = line.slice(whole.length).replace(/\r$/, "");
  return {
    time: whole ? `${inUtc}.${fraction.padEnd(9, "0")}Z` : null,
    text: text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE).replace(/\p{Cs}$/u, "")}… (cut)` : text,
  };
}

/** Gives each chunk's complete lines. Of a line that never ends it holds only as much as will be shown. */
export async function* stampedLines(chunks: AsyncIterable<string>): AsyncGenerator<Stamped[]> {
  for await (const lines of splitLines(chunks, LONGEST_LINE + 100)) yield lines.map(readStamped);
}
