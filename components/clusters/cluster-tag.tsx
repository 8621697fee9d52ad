"use client";
import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { useOutage } from "@/components/data/live";
import { Tag } from "@/components/ui/tag";

type Placed = { environment: { cluster?: string } };

/** Where an environment is, if there are several clusters. */
export function ClusterLabel({ environment: { cluster } }: Placed): ReactNode {
  if (cluster === undefined) return null;
  return (
    <span className="mr-1 flex max-w-1/3 shrink-0 items-center gap-1 leading-6 text-muted">
      <Server className="size-3" />
      <span className="sr-only">Cluster</span> <span className="truncate">{cluster}</span>
    </span>
  );
}

/** Stands beside the status of an environment whose cluster cannot be reached. */
export function LastKnownTag({ environment }: Placed): ReactNode {
  return useOutage(environment) && <Tag tone="warn">Last known</Tag>;
}
