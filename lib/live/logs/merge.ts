import type { LogLine } from "@/lib/model/stream";

const BATCH_LINES = 500;
const BATCH_CHARACTERS = 256 * 1024;

interface Source {
  batches: AsyncGenerator<LogLine[]>;
  lines: LogLine[];
  position: number;
}

async function refill(source: Source): Promise<void> {
  const next = await source.batches.next();
  source.lines = next.done ? [] : next.value;
  source.position = 0;
}

/** Merges logs by time while holding one chunk of each. A line without a time stays behind the line before it. */
export async function* mergeByTime(logs: AsyncGenerator<LogLine[]>[]): AsyncGenerator<LogLine[]> {
  const sources: Source[] = logs.map((batches) => ({ batches, lines: [], position: 0 }));
  let batch: LogLine[] = [];
  let characters = 0;
  try {
    await Promise.all(sources.map(refill));
    for (;;) {
      let earliest: { source: Source; line: LogLine } | undefined;
      for (const source of sources) {
        const line = source.lines[source.position];
        if (line && (!earliest || (line.time ?? "") < (earliest.line.time ?? ""))) earliest = { source, line };
      }
      if (!earliest) break;
      characters += earliest.line.text.length;
      if (batch.push(earliest.line) >= BATCH_LINES || characters >= BATCH_CHARACTERS) {
        yield batch;
        [batch, characters] = [[], 0];
      }
      if (++earliest.source.position === earliest.source.lines.length) await refill(earliest.source);
    }
    if (batch.length > 0) yield batch;
  } finally {
    for (const { batches } of sources) void batches.return(undefined).catch(() => undefined);
  }
}
