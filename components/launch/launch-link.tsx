"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { useDenial } from "@/components/access/use-rights";
import { Button } from "@/components/ui/button";
import { buttonStyle, type ButtonLook } from "@/components/ui/button-style";

interface Props {
  href?: string;
  project?: string;
  look: ButtonLook;
  children: ReactNode;
}

/** Leads to the launch form, or says why it cannot. */
export function LaunchLink({ href = "/launch", project, look, children }: Props): ReactNode {
  const denial = useDenial("launch", project === undefined ? undefined : { project });
  if (denial) return <Button refusal={denial}>{children}</Button>;
  return (
    <Link href={href} className={buttonStyle(look)}>
      {children}
    </Link>
  );
}
