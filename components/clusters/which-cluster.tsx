"use client";
import { Split } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { environmentAddress } from "@/components/data/addresses";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";
import { qualifiedName } from "@/lib/model/cluster-names";

/** For an address that has only a name, which several clusters have. */
export function WhichCluster({ name, clusters }: { name: string; clusters: string[] }): ReactNode {
  const links = clusters.map((cluster) => (
    <Link key={cluster} href={environmentAddress(qualifiedName({ name, cluster }))} className={buttonStyle()}>
      The one in {cluster}
    </Link>
  ));
  return (
    <Empty whole icon={Split} title={`Which ${name}?`} actions={links}>
      <PageTitle title={name} />
      <p>{clusters.length} clusters have an environment of this name.</p>
    </Empty>
  );
}
