import type { ReactNode } from "react";
import { NotFound } from "@/components/shell/not-found";

export default function PageNotFound(): ReactNode {
  return (
    <main className="pt-[12dvh]">
      <NotFound title="There is no such page">Check the link, or start from the list.</NotFound>
    </main>
  );
}
