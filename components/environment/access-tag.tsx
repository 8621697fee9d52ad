import { Globe, Lock, LockOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Tag } from "@/components/ui/tag";
import { accessWords } from "@/lib/model/names";
import type { Environment } from "@/lib/model/environment";

const icons = { team: Lock, public: Globe, open: LockOpen };

/** Who can open the environment's address. There is none without a gate. */
export function AccessTag({ access }: Pick<Environment, "access">): ReactNode {
  if (!access) return null;
  const Icon = icons[access];
  return (
    <Tag tone={access === "open" ? "warn" : "plain"}>
      <Icon className="mr-1 inline size-3 align-[-1px]" />
      {accessWords[access]}
    </Tag>
  );
}
