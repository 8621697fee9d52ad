import { ArrowUpRight } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { isWebAddress } from "@/components/ui/external-link";
import { uniqueName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { goPath } from "@/lib/model/go";

/** Another tool's environment, or one whose cluster is down, cannot be renewed or woken, so it is opened at its own address. */
export function OpenLink({ environment, ...rest }: ComponentProps<"a"> & { environment: Environment }): ReactNode {
  const { url, managed, lastKnown } = environment;
  if (!isWebAddress(url)) return null;
  return (
    <a href={managed && !lastKnown ? goPath(uniqueName(environment)) : url} target="_blank" rel="noreferrer" {...rest}>
      Open <ArrowUpRight />
    </a>
  );
}
