import { count } from "@/lib/model/text";

const units = [
  ["day", 864e5],
  ["hour", 36e5],
  ["minute", 6e4],
] as const;

/** "3 hours ago", "in 2 days". */
export function relativeTime(time: string, now: number = Date.now()): string {
  const difference = Date.parse(time) - now;
  const unit = units.find(([, size]) => Math.abs(difference) >= size);
  if (!unit) return difference > 5000 ? "in under a minute" : "just now";
  const amount = count(Math.round(Math.abs(difference) / unit[1]), unit[0]);
  return difference > 0 ? `in ${amount}` : `${amount} ago`;
}

export function elapsed(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
