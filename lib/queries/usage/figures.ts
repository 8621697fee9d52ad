import { costOf, sumMoney, type Prices } from "@/lib/model/money";
import type { Money } from "@/lib/model/resources";
import type { UsageFigures, UsageGroup } from "@/lib/model/usage";
import { addAmounts, type Amounts } from "@/lib/store/usage";
import { OTHERS, type GroupKey } from "./lines";

const MIB = 2 ** 20;

/** Seconds as hours, without the noise of floating point. */
export function toHours(seconds: number): number {
  return Math.round((seconds / 3600) * 1e6) / 1e6;
}

export function costOfAmounts([, cpu = 0, memory = 0, storage = 0]: Amounts, prices: Prices): number {
  return costOf({ cpu, memory: memory * MIB, storage: storage * MIB }, 1 / 3600, prices);
}

/** A sum of amounts, kept apart by the prices of their clusters. */
export class UsageSum {
  private readonly parts = new Map<Prices | undefined, Amounts>();

  add(prices: Prices | undefined, amounts: Amounts): this {
    this.parts.set(prices, addAmounts(this.parts.get(prices), amounts));
    return this;
  }

  figures(): UsageFigures {
    const parts = [...this.parts];
    const sum = parts.reduce<Amounts>((all, [, amounts]) => addAmounts(all, amounts), []);
    const [environments = 0, cpu = 0, memory = 0, storage = 0, savedCpu = 0, savedMemory = 0] = sum;
    const money = (of: (amounts: Amounts) => Amounts): Money | undefined =>
      sumMoney(parts.map(([prices, amounts]) => prices && { [prices.currency]: costOfAmounts(of(amounts), prices) }));
    const cost = money((amounts) => amounts);
    const saving = money((amounts) => [0, ...amounts.slice(4, 6)]);
    return {
      environmentHours: toHours(environments),
      coreHours: toHours(cpu / 1000),
      memoryGiBHours: toHours(memory / 1024),
      storageGiBHours: toHours(storage / 1024),
      ...(cost && { cost }),
      saved: {
        coreHours: toHours(savedCpu / 1000),
        memoryGiBHours: toHours(savedMemory / 1024),
        ...(saving && { cost: saving }),
      },
    };
  }
}

/** Sums by group. Those that have no rank are summed as the others. */
export class GroupSums {
  private readonly sums = new Map<GroupKey, UsageSum>();
  private readonly ranks: Map<GroupKey, number>;

  constructor(named: GroupKey[]) {
    this.ranks = new Map(named.map((key, rank) => [key, rank]));
  }

  add(prices: Prices | undefined, lines: [GroupKey, Amounts][]): void {
    for (const [key, amounts] of lines) {
      const shown = this.ranks.has(key) ? key : OTHERS;
      this.sums.set(shown, (this.sums.get(shown) ?? new UsageSum()).add(prices, amounts));
    }
  }

  groups(): UsageGroup[] {
    return [...this.sums]
      .sort(([one], [other]) => (this.ranks.get(one) ?? Infinity) - (this.ranks.get(other) ?? Infinity))
      .map(([key, sum]) => ({ ...(key === OTHERS ? { name: null, other: true } : { name: key }), ...sum.figures() }));
  }
}
