import { basename } from "node:path";

/** In milliseconds since 1970, so that two processes can compare them. */
export interface Interval {
  start: number;
  end: number;
}

export interface TracedRequest extends Interval {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
  code: number;
}

/** What tracer.js saw a server do. Watches are left out. */
export interface Trace {
  requests: TracedRequest[];
  programs: (Interval & { args: string[] })[];
}

export const epochNow = (): number => performance.timeOrigin + performance.now();

export function during({ requests, programs }: Trace, { start, end }: Interval): Trace {
  const inside = <T extends Interval>(all: T[]): T[] =>
    all.filter((one) => one.start >= start && one.end <= end).sort((a, b) => a.start - b.start);
  return { requests: inside(requests), programs: inside(programs) };
}

/** The length of the longest chain of requests of which each began after the one before had ended. */
export function roundsOf({ requests }: Trace): number {
  let [rounds, lastEnd] = [0, -Infinity];
  for (const { start, end } of requests.toSorted((a, b) => a.end - b.end))
    if (start >= lastEnd) [rounds, lastEnd] = [rounds + 1, end];
  return rounds;
}

/** A program's name and its subcommand. */
export function commandOf(args: string[]): string {
  const [program = "", ...rest] = args[0]?.endsWith("prlimit") ? args.slice(args.indexOf("--") + 1) : args;
  return `${basename(program)} ${rest.find((arg) => /^[a-z][a-z-]+$/.test(arg))}`;
}

/** A line for each request and program, with its start and end in milliseconds from the start of `whole`. */
export function timeline(trace: Trace, whole: Interval): string {
  const { requests, programs } = during(trace, whole);
  const at = (time: number): string => (time - whole.start).toFixed(0).padStart(6);
  return [
    ...requests.map((one) => ({ ...one, text: `${one.method} ${one.path.slice(0, 150)} ${one.code}` })),
    ...programs.map((one) => ({ ...one, text: commandOf(one.args) })),
    { start: whole.end, end: whole.end, text: "Done" },
  ]
    .sort((a, b) => a.start - b.start)
    .map(({ start, end, text }) => `${at(start)} ${at(end)}  ${text}`)
    .join("\n");
}
