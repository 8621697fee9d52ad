import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";

export function Breadcrumbs({ parent, here }: { parent?: { label: string; href: string }; here: string }): ReactNode {
  return (
    <nav aria-label="Breadcrumbs" className="-mt-1 mb-1 flex items-center gap-1 text-muted">
      {[{ label: "Environments", href: "/" }, ...(parent ? [parent] : [])].map(({ label, href }) => (
        <span key={href} className="flex max-w-[45%] shrink-0 items-center gap-1">
          <Link href={href} className="truncate rounded-sm leading-6 hover:text-ink">
            {label}
          </Link>
          <ChevronRight className="size-3" />
        </span>
      ))}
      <span aria-current="page" className="truncate">
        {here}
      </span>
    </nav>
  );
}
