import { Readable } from "node:stream";
import { describe, expect, it } from "vitest";
import { LONGEST_LINE, stampedLines } from "@/lib/live/logs/reader";
import { mergeByTime } from "@/lib/live/logs/merge";
import type { LogLine } from "@/lib/model/stream";

async function collect<T>(batches: AsyncIterable<T[]>) {
  const all: T[][] = [];
  for await (const batch of batches) all.push(batch);
  return all;
}
const read = async (...chunks: string[]) => (await collect(stampedLines(Readable.from(chunks)))).flat();

describe("a log", () => {
  it("is split into lines with their times in UTC, wherever its chunks end", async () => {
    const lines = await read("2026-01-01T02:00:00.5+02:00 o", "ne\r\n2026-01-01T00:00:01Z \nno ", "time");
    expect(lines).toEqual([
      { time: "2026-01-01T00:00:00.500000000Z", text: "one" },
      { time: "2026-01-01T00:00:01.000000000Z", text: "" },
      { time: null, text: "no time" },
    ]);
  });

  it("cuts an endless line, says so, and carries on", async () => {
    const lines = await read("2026-01-01T00:00:00Z ", ...Array<string>(200).fill("x".repeat(65_536)), "\nnext\n");
    expect(lines.map(({ text }) => text)).toEqual([`${"x".repeat(LONGEST_LINE)}… (cut)`, "next"]);
  });

  it("is merged with others by time, in bounded batches", async () => {
    async function* log(offset: number): AsyncGenerator<LogLine[]> {
      for (let n = offset; n < 1500; n += 3) yield [{ pod: "", container: "", time: `${10_000 + n}`, text: `${n}` }];
    }
    const batches = await collect(mergeByTime([log(2), log(0), log(1), log(9999)]));
    expect(batches.map(({ length }) => length)).toEqual([500, 500, 500]);
    expect(batches.flat().map(({ text }) => Number(text))).toEqual([...Array(1500).keys()]);
  });
});
