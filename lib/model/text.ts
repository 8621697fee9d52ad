/** "1 pod", "2 pods". */
export function count(amount: number, singular: string, plural: string = `${singular}s`): string {
  // The queue calls this for every environment, and a locale's formatter is slow.
  const digits = Number.isInteger(amount) && Math.abs(amount) < 1000 ? amount : amount.toLocaleString("en");
  return `${digits} ${amount === 1 ? singular : plural}`;
}

export function countReady(workloads: readonly { state: string }[]): string {
  return `${workloads.filter(({ state }) => state === "ready").length} of ${count(workloads.length, "workload")} ready`;
}

/** "a, b and c". Past `most` items the rest are counted. */
export function enumerate(items: readonly string[], most: number = 6): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** Another program's words, so that a fix can follow them. */
export function withFullStop(words: string): string {
  return /[.!?]$/.test(words) ? words : `${words}.`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** Cuts out the middle of a long name, since names that begin alike tend to differ at the end. */
export function shorten(name: string, most: number = 64): string {
  const letters = [...name];
  if (letters.length <= most) return name;
  const end = Math.floor(most / 3);
  return `${letters.slice(0, most - end - 1).join("")}…${letters.slice(-end).join("")}`;
}

/** A status, an outcome or an operation's type as people read it. They have one word each, everywhere. */
export function capitalise(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
