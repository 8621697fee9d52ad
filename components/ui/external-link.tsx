import type { ComponentProps, ReactNode } from "react";

export function isWebAddress(address: string | null | undefined): address is string {
  return typeof address === "string" && /^https?:\/\/[^\s/]/i.test(address);
}

/** Anything but an http or https address stays text. */
export function ExternalLink({ href, children, ...rest }: ComponentProps<"a">): ReactNode {
  if (!isWebAddress(href)) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noreferrer" {...rest}>
      {children}
    </a>
  );
}
