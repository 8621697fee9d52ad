"use client";
import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { memo, useCallback, useLayoutEffect, useRef, type ReactNode } from "react";
import { ClockTime } from "@/components/ui/time";
import { count } from "@/lib/model/text";
import { colouredPieces } from "./log-text";
import type { LogEntry } from "./use-logs";

const longestLine = 4000;

function Highlighted({ text, find }: { text: string; find: string }): ReactNode {
  if (!find) return text;
  const pattern = new RegExp(`(${find.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return text.split(pattern).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="rounded-xs bg-warn-mark text-ink">
        {part}
      </mark>
    ),
  );
}

const Line = memo(function Line({ entry, find, named }: { entry: LogEntry; find: string; named: boolean }): ReactNode {
  const { time, pod, container, text, notice } = entry;
  return (
    <>
      <span className="flex w-[8ch] shrink-0 max-sm:hidden">{time && <ClockTime time={time} />}</span>
      {named && (
        <span title={`${pod}, container ${container}`} className="w-[12ch] shrink-0 truncate text-muted sm:w-[26ch]">
          {pod}
        </span>
      )}
      <span
        className={clsx("min-h-5 min-w-0 whitespace-pre-wrap wrap-anywhere", notice && "font-sans text-muted italic")}
      >
        {colouredPieces(text.slice(0, longestLine)).map((piece, index) => (
          <span key={index} className={piece.className}>
            <Highlighted text={piece.text} find={find} />
          </span>
        ))}
        {text.length > longestLine && (
          <span className="text-muted"> … {count(text.length - longestLine, "more character")} in the download</span>
        )}
      </span>
    </>
  );
});

interface Props {
  entries: LogEntry[];
  find: string;
  /** Each line says which pod wrote it. */
  named: boolean;
  /** Keeps the newest line in view. */
  following: boolean;
  onTakeOver: () => void;
}

export function LogLines({ entries, find, named, following, onTakeOver }: Props): ReactNode {
  "use no memo"; // The virtualiser changes without changing its identity.
  const box = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library
  const virtualiser = useVirtualizer({
    count: entries.length,
    getScrollElement: () => box.current,
    getItemKey: useCallback((index: number) => entries[index]?.id ?? index, [entries]),
    estimateSize: () => 20,
    overscan: 20,
    paddingStart: 8,
    paddingEnd: 8,
    useFlushSync: false,
  });
  const height = virtualiser.getTotalSize();

  useLayoutEffect(() => {
    const element = box.current;
    if (!following || !element) return;
    element.scrollTop = element.scrollHeight;
  }, [following, height, entries]);

  // Scroll events cannot tell the reader from the layout, so this goes by the hand: scrolling up, or pressing to drag or select.
  function leaveEnd(): void {
    if (following && box.current && box.current.scrollHeight > box.current.clientHeight) onTakeOver();
  }

  return (
    <div
      ref={box}
      role="log"
      aria-label="Log"
      aria-live="off"
      tabIndex={0}
      onWheel={({ deltaY }) => deltaY < 0 && leaveEnd()}
      onKeyDown={({ key }) => ["ArrowUp", "PageUp", "Home"].includes(key) && leaveEnd()}
      onPointerDown={leaveEnd}
      className="h-full overflow-y-auto font-mono text-xs leading-5 -outline-offset-2 [overflow-anchor:none]"
    >
      <div className="relative" style={{ height }}>
        {virtualiser.getVirtualItems().map(({ key, index, start }) => {
          const entry = entries[index];
          return (
            <div
              key={key}
              data-index={index}
              ref={virtualiser.measureElement}
              style={{ top: start }}
              className="absolute inset-x-0 flex items-start gap-3 px-4 hover:bg-canvas"
            >
              {entry && <Line entry={entry} find={find} named={named} />}
            </div>
          );
        })}
      </div>
    </div>
  );
}
