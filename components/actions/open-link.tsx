import { ArrowUpRight } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { isWebAddress } from "@/components/ui/external-link";
import { uniqueName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { goPath } from "@/lib/model/go";

/** Another tool's environment has nothing to renew or wake, so it is opened at its own address. */
export function OpenLink({ environment, ...rest }: ComponentProps<"a"> & { environment: Environment }): ReactNode {
  const { url, managed } = environment;
  if (!isWebAddress(url)) return null;
  return (
    <a href={managed ? goPath(uniqueName(environment)) : url} target="_blank" rel="noreferrer" {...rest}>
      Open <ArrowUpRight />
    </a>
  );
}
