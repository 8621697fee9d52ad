import type { ReactNode } from "react";
import { NotFound } from "@/components/shell/not-found";

export default function EnvironmentNotFound(): ReactNode {
  return (
    <NotFound title="There is no such environment">
      Check the link. If it was torn down over a month ago, Activity may still say by whom.
    </NotFound>
  );
}
