import { useCallback, useEffect, useMemo, useRef, useSyncExternalStore } from "react";

type Names = ReadonlySet<string>;
export type Select = (change: (before: Names) => Iterable<string>) => void;

/** The selected names of each screen, joined by spaces, which no name has. */
const selections = new Map<string, string>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function stored<Value>(work: (storage: Storage) => Value): Value | undefined {
  try {
    return work(sessionStorage);
  } catch {
    // Where storage is blocked or full, a selection lasts until the next reload.
    return undefined;
  }
}

const read = (key: string): string => selections.get(key) ?? stored((storage) => storage.getItem(key)) ?? "";
const split = (text: string): Names => new Set(text.split(" ").filter(Boolean));

/** What is ticked on a screen. It is kept for the tab, so it survives opening an environment, and a reload. */
export function useSelection(screen: "list" | "queue"): [Names, Select] {
  const key = `offshoot-selection-${screen}`;
  const text = useSyncExternalStore(
    subscribe,
    () => read(key),
    () => "",
  );
  const select = useCallback<Select>(
    (change) => {
      const next = [...new Set(change(split(read(key))))].join(" ");
      selections.set(key, next);
      stored((storage) => storage.setItem(key, next));
      for (const listener of listeners) listener();
    },
    [key],
  );
  return [useMemo(() => split(text), [text]), select];
}

export type Toggle = (name: string, asRange: boolean) => void;

/** Ticks or unticks one of `shown`, or all from the last one to it. It never changes, so no row renders for it. */
export function useToggle(shown: string[], select: Select): Toggle {
  const order = useRef(shown);
  useEffect(() => void (order.current = shown));
  const last = useRef("");
  return useCallback(
    (name, asRange) => {
      const ends = [name, asRange ? last.current : name].map((end) => order.current.indexOf(end));
      const range = new Set(ends.includes(-1) ? [name] : order.current.slice(Math.min(...ends), Math.max(...ends) + 1));
      last.current = name;
      select((before) => (before.has(name) ? [...before].filter((each) => !range.has(each)) : [...before, ...range]));
    },
    [select],
  );
}
