import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Empty } from "@/components/ui/empty";

/** Stands in for a part of a screen that the caller's role does not open. */
export function Denied({ title, reason }: { title: string; reason: string }): ReactNode {
  return (
    <div className="card">
      <Empty icon={Lock} title={title}>
        <p>{reason} An admin can give you the role.</p>
      </Empty>
    </div>
  );
}
