import type { ReactNode } from "react";
import { Callout } from "@/components/ui/callout";
import { Prose } from "@/components/ui/prose";
import type { ForgeInfo } from "@/lib/model/forge";

export function Trouble({ forges }: { forges: ForgeInfo[] }): ReactNode {
  return forges.flatMap(({ project, trouble }) =>
    trouble.map(({ message, fix }) => (
      <Callout key={`${project} ${message}`} tone="warn">
        <p className="font-medium">
          {project}: <Prose>{message}</Prose>
        </p>
        <p>
          <Prose>{fix}</Prose>
        </p>
      </Callout>
    )),
  );
}
