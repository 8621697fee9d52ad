import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { environmentAddress } from "@/components/data/addresses";
import { Name } from "@/components/ui/name";

/** A row's title, which makes the whole row a link. The arrow keys go from one to the next. */
export function NameLink({ name, title, left }: { name: string; title: string; left: boolean }): ReactNode {
  return (
    <Link
      data-name
      href={environmentAddress(name)}
      prefetch={false}
      aria-label={title}
      className={clsx(
        "block w-fit max-w-full min-w-0 rounded-sm text-base leading-6 font-medium after:absolute after:inset-0",
        left && "text-muted",
      )}
    >
      <Name className="relative z-1">{title}</Name>
    </Link>
  );
}
