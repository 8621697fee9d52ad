import { isDeepStrictEqual } from "node:util";
import type { Environment } from "@/lib/model/environment";
import type { Resources } from "@/lib/model/resources";
import type { Amounts } from "@/lib/store/usage";

/** Whose an environment is, and what it adds to the totals each second. */
export interface MeterReading extends Pick<Environment, "project" | "owner" | "labels"> {
  rate: Amounts;
}

/** A time for which a reading held. */
export interface MeteredSpan {
  reading: MeterReading;
  from: number;
  to: number;
}

const MIB = 2 ** 20;

/** `awake` is what a sleeping environment requested before. Whatever still runs is counted, and is no saving. */
export function readingOf(
  { project, owner, labels }: Pick<Environment, "project" | "owner" | "labels">,
  { cpu, memory, storage }: Resources,
  awake?: Resources,
): MeterReading {
  const saved = [Math.max(0, (awake?.cpu ?? 0) - cpu), Math.max(0, (awake?.memory ?? 0) - memory) / MIB];
  return { project, owner, labels, rate: [1, cpu, memory / MIB, storage / MIB, ...saved] };
}

/** Notes when each environment's reading changes, so that one that lives between two writes is counted too. */
export class Meter {
  private readonly open = new Map<string, Omit<MeteredSpan, "to">>();
  private closed: MeteredSpan[] = [];

  names(): string[] {
    return [...this.open.keys()];
  }

  /** With no reading, the environment is gone. */
  note(name: string, reading: MeterReading | undefined, at: number): void {
    const open = this.open.get(name);
    if (isDeepStrictEqual(open?.reading, reading)) return;
    if (open) this.closed.push({ ...open, to: at });
    if (reading) this.open.set(name, { reading, from: at });
    else this.open.delete(name);
  }

  /** The spans since the last call. */
  take(at: number): MeteredSpan[] {
    const spans = [...this.closed, ...[...this.open.values()].map((open) => ({ ...open, to: at }))];
    this.closed = [];
    for (const open of this.open.values()) open.from = at;
    return spans;
  }
}
