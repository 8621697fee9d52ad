"use client";
import { createContext, use, useSyncExternalStore, type ReactNode } from "react";

const tick = 10_000;
const relative = new Intl.RelativeTimeFormat("en");
const units = [
  ["year", 365 * 864e5],
  ["month", 30 * 864e5],
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
] as const;

function subscribe(onTick: () => void): () => void {
  const timer = setInterval(onTick, tick);
  return () => clearInterval(timer);
}

const tickOf = (time: number): number => Math.floor(time / tick) * tick;

function distance(milliseconds: number): string {
  const unit = units.find(([, size]) => Math.abs(milliseconds) >= size);
  if (unit) return relative.format(Math.round(milliseconds / unit[1]), unit[0]);
  // The time is up to a tick behind, so what has just happened can seem to lie ahead.
  return milliseconds > 2 * tick ? "in under a minute" : "just now";
}

/** The browser's time zone is unknown to the server, so what depends on it waits for hydration. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribe,
    () => true,
    () => false,
  );
}

const RenderedAt = createContext(0);

/** Hands the server's time to the browser, whose first render must give the same page whatever its own clock says. */
export function ServerTime({ now, children }: { now: number; children: ReactNode }): ReactNode {
  return <RenderedAt value={tickOf(now)}>{children}</RenderedAt>;
}

/** The time, at most one tick behind. */
export function useNow(): number {
  const renderedAt = use(RenderedAt);
  return useSyncExternalStore(
    subscribe,
    () => tickOf(Date.now()),
    () => renderedAt,
  );
}

export function RelativeTime({ time }: { time: string }): ReactNode {
  const now = useNow();
  return (
    <time
      dateTime={time}
      // Only the browser knows its time zone, and its first formatted date is slow.
      onPointerEnter={({ currentTarget }) => (currentTarget.title = new Date(time).toLocaleString())}
      className="whitespace-nowrap"
    >
      {distance(Date.parse(time) - now)}
    </time>
  );
}

export function ClockTime({ time }: { time: string }): ReactNode {
  const date = useHydrated() ? new Date(time) : undefined;
  return (
    <time
      dateTime={time}
      title={date?.toLocaleString()}
      className="inline-block w-[8ch] shrink-0 font-mono text-xs leading-5 text-muted"
    >
      {date?.toTimeString().slice(0, 8)}
    </time>
  );
}
