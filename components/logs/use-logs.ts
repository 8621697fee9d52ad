import { useEffect, useState } from "react";
import { offshoot } from "@/components/data/client";
import { ownStream } from "@/components/data/own-stream";
import { toOffshootError, type OffshootError } from "@/lib/model/error";
import type { LogLine, LogQuery } from "@/lib/model/stream";
import { plainText } from "./log-text";

const mostLines = 20_000;
const mostCharacters = 16_000_000;
const tail = 2000;
const paintMilliseconds = 120;
const reopenMilliseconds = 2000;

export type LogEntry = LogLine & { id: number; plain: string };

export interface Logs {
  entries: LogEntry[];
  /** Older lines were let go. */
  trimmed: boolean;
  error?: OffshootError;
}

function newest(entries: LogEntry[]): LogEntry[] {
  let characters = 0;
  const cut = entries.findLastIndex(
    (entry, index) => (characters += entry.text.length) > mostCharacters || entries.length - index > mostLines,
  );
  return entries.slice(cut + 1);
}

/** The newest lines of a log. However fast they come, the screen is updated only a few times a second. */
export function useLogs(name: string, { workload, pod, container, previous }: LogQuery): Logs {
  const [logs, setLogs] = useState<Logs>({ entries: [], trimmed: false });

  useEffect(() => {
    let entries: LogEntry[] = [];
    let trimmed = false;
    let nextId = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function paint(): void {
      timer = undefined;
      const kept = newest(entries);
      trimmed ||= kept.length < entries.length;
      entries = [...kept];
      setLogs({ entries: kept, trimmed });
    }

    async function read(signal: AbortSignal, received: () => void): Promise<void> {
      let first = true;
      try {
        for await (const lines of offshoot.logs(
          name,
          { workload, pod, container, previous, tail, follow: !previous },
          signal,
        )) {
          // Each connection starts with the log's tail again.
          if (first) [entries, trimmed] = [[], false];
          for (const line of lines) entries.push({ ...line, id: nextId++, plain: plainText(line.text) });
          timer ??= setTimeout(paint, first ? 0 : paintMilliseconds);
          first = false;
          received();
        }
        if (previous) return;
      } catch (cause) {
        const error = toOffshootError(cause);
        if (!signal.aborted) setLogs((before) => ({ ...before, error }));
        if (error.class !== "unavailable") return;
      }
      setTimeout(() => signal.aborted || void read(signal, received), reopenMilliseconds);
    }

    const stop = ownStream(read);
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [name, workload, pod, container, previous]);

  return logs;
}
