"use client";
import { startTransition, useState, type ReactNode } from "react";
import { count } from "@/lib/model/text";

interface Props<Item> {
  items: readonly Item[];
  step: number;
  noun: string;
  children: (shown: Item[]) => ReactNode;
}

/** Renders a long list a step at a time. The steps grow, up to what a browser draws without a stall. */
export function ShowMore<Item>({ items, step, noun, children }: Props<Item>): ReactNode {
  const [limit, setLimit] = useState(step);
  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > limit && (
        <button
          type="button"
          onClick={() => startTransition(() => setLimit(limit + Math.min(2 * limit, 10 * step)))}
          className="h-9 w-full font-sans text-sm font-medium text-muted -outline-offset-2 hover:bg-wash hover:text-ink"
        >
          Show more ({count(items.length - limit, noun)} left)
        </button>
      )}
    </>
  );
}
