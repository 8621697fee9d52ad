import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  /** It is all that the page has to say, so its title is the page's heading. */
  whole?: boolean;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, whole, actions, children }: Props): ReactNode {
  const Heading = whole ? "h1" : "h2";
  return (
    <div className="mx-auto flex max-w-lg flex-col items-center px-4 py-14 text-center text-balance">
      <span className="mb-4 grid size-10 place-items-center rounded-xl border bg-surface text-muted">
        <Icon className="size-5" strokeWidth={1.6} />
      </span>
      <Heading className="text-[1rem] font-semibold wrap-anywhere">{title}</Heading>
      <div className="mt-1.5 w-full space-y-3 text-muted wrap-anywhere">{children}</div>
      {actions && <div className="mt-5 flex flex-wrap justify-center gap-2">{actions}</div>}
    </div>
  );
}
