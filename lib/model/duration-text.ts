const units: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const part = /(\d+(?:\.\d+)?) *(ms|s|m|h|d|w)/g;
const longest = 3650 * 864e5;

/** In milliseconds. Undefined if it is no duration. */
export function readDuration(text: string): number | undefined {
  const lower = text.trim().toLowerCase();
  if (lower.length > 40 || /[^ ]/.test(lower.replace(part, " "))) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of lower.matchAll(part)) total += Number(amount) * (units[unit] ?? 0);
  return total >= 1 && total <= longest ? Math.round(total) : undefined;
}
