import type { ReactNode } from "react";
import { Logo } from "@/components/ui/logo";
import { PageTitle } from "@/components/ui/page-title";

interface Props {
  title: string;
  heading: string;
  lead: ReactNode;
  children: ReactNode;
}

/** The frame of the pages that somebody sees before the dashboard. */
export function Gate({ title, heading, lead, children }: Props): ReactNode {
  return (
    <main className="mx-auto max-w-sm space-y-5 px-4 pt-[16dvh] pb-10">
      <PageTitle title={title} />
      <Logo className="size-10" />
      <div>
        <h1 className="text-xl font-semibold tracking-tight">{heading}</h1>
        {lead && <p className="mt-1.5 text-muted wrap-anywhere">{lead}</p>}
      </div>
      {children}
    </main>
  );
}
