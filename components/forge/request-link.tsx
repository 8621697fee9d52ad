import clsx from "clsx";
import type { ReactNode } from "react";
import { ExternalLink } from "@/components/ui/external-link";
import type { MergeRequest } from "@/lib/model/forge";

export function RequestLink({
  request,
  titled,
  className,
}: {
  request: MergeRequest;
  titled?: boolean;
  className?: string;
}): ReactNode {
  const { url, reference, title } = request;
  return (
    <ExternalLink
      href={url ?? undefined}
      title={title}
      aria-label={`${reference} ${title}`}
      className={clsx(
        "block min-w-6 truncate rounded-sm leading-6 text-muted hover:text-ink hover:underline",
        !titled && "shrink-0",
        className,
      )}
    >
      {reference}
      {titled && <span className="ml-2 text-ink">{title}</span>}
    </ExternalLink>
  );
}
