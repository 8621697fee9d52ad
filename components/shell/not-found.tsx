import { Compass } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";

export function NotFound({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Empty
      whole
      icon={Compass}
      title={title}
      actions={
        <Link href="/" className={buttonStyle("primary")}>
          All environments
        </Link>
      }
    >
      <PageTitle title="Not found" />
      <p>{children}</p>
    </Empty>
  );
}
