import clsx from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { environmentAddress } from "@/components/data/addresses";
import { Name } from "@/components/ui/name";

interface Props {
  name: string;
  title: string;
  /** The cluster, if another has an environment of the same name. */
  cluster: string | false | undefined;
  left: boolean;
}

/** A row's title, which makes the whole row a link. The arrow keys go from one to the next. */
export function NameLink({ name, title, cluster, left }: Props): ReactNode {
  return (
    <Link
      data-name
      href={environmentAddress(name)}
      prefetch={false}
      aria-label={cluster ? `${title} in ${cluster}` : title}
      className={clsx(
        "block w-fit max-w-full min-w-0 rounded-sm text-base leading-6 font-medium after:absolute after:inset-0",
        left && "text-muted",
      )}
    >
      <Name className="relative z-1">{title}</Name>
    </Link>
  );
}
