import type { Money, Resources } from "./resources";
import { enumerate } from "./text";

export interface Prices {
  currency: string;
  coreHour: number;
  memoryGiBHour: number;
  storageGiBMonth: number;
}

/** A twelfth of a year, as cloud providers' price lists count. */
const HOURS_IN_MONTH = 730;
const GIB = 2 ** 30;

/** What it costs to request this for so many hours. */
export function costOf({ cpu, memory, storage }: Resources, hours: number, prices: Prices): number {
  const compute = (cpu / 1000) * prices.coreHour + (memory / GIB) * prices.memoryGiBHour;
  return (compute + ((storage / GIB) * prices.storageGiBMonth) / HOURS_IN_MONTH) * hours;
}

/** Without prices there is no such field. */
export function monthlyCostOf(requested: Resources, prices: Prices | undefined): { monthlyCost?: Money } {
  if (!prices) return {};
  return { monthlyCost: { [prices.currency]: Number(costOf(requested, HOURS_IN_MONTH, prices).toFixed(4)) } };
}

/** Currencies are never converted, so each has its own sum. Undefined if no part has a price. */
export function sumMoney(parts: readonly (Money | undefined)[]): Money | undefined {
  let sum: Money | undefined;
  for (const [currency, amount] of parts.filter((part) => part !== undefined).flatMap(Object.entries<number>)) {
    sum ??= {};
    sum[currency] = Number(((sum[currency] ?? 0) + amount).toFixed(6));
  }
  return sum;
}

const formats = new Map<string, Intl.NumberFormat>();

/** An estimate has no use for the cents of a larger amount, and the first minutes of measuring cost less than one. */
const precisions = {
  whole: { minimumFractionDigits: 0, maximumFractionDigits: 0 },
  cents: { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  tiny: { maximumSignificantDigits: 2 },
};

function formatAmount(currency: string, amount: number): string {
  const precision = amount >= 10 || amount === 0 ? "whole" : amount >= 0.01 ? "cents" : "tiny";
  const key = currency + precision;
  const format =
    formats.get(key) ?? new Intl.NumberFormat("en", { style: "currency", currency, ...precisions[precision] });
  formats.set(key, format);
  return format.format(amount);
}

/** "$41", "$0.35", or "€12 and $41". */
export function formatMoney(money: Money): string {
  const all = Object.entries(money).sort(([one], [other]) => one.localeCompare(other));
  const shown = all.some(([, amount]) => amount > 0) ? all.filter(([, amount]) => amount > 0) : all.slice(0, 1);
  return enumerate(shown.map(([currency, amount]) => formatAmount(currency, amount)));
}

/** Says of which clusters a sum has nothing. Undefined if there are none. */
export function describeUnpriced(clusters: string[] = []): string | undefined {
  return clusters.length > 0 ? `Money leaves out ${enumerate(clusters)}, where no prices are set.` : undefined;
}

/** "about $41 a month". Undefined without prices, and for what requests nothing. */
export function describeMonthly(money: Money | undefined): string | undefined {
  return money && Object.values(money).some(Boolean) ? `about ${formatMoney(money)} a month` : undefined;
}
