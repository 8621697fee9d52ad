"use client";
import { useQuery } from "@tanstack/react-query";
import { CircleOff } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { activityAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { PageTitle } from "@/components/ui/page-title";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Named } from "@/lib/model/names";
import { useFullTitle } from "./environment-name";
import { TornDownBy } from "./torn-down-by";

/** Another server's activity takes a moment to be stored, so it is asked for a few times. */
const ASKING = { times: 5, everyMs: 2000 };

/** An environment without a record leaves no tombstone, so who removed it comes from the activity. */
export function UnmanagedGone({ environment }: { environment: Named & { createdAt?: string } }): ReactNode {
  const { createdAt } = environment;
  const name = qualifiedName(environment);
  const title = useFullTitle()(environment);
  const { data: teardown } = useQuery({
    ...queries.lastTeardown(offshoot, name, createdAt),
    refetchInterval: ({ state }) => !state.data && state.dataUpdateCount < ASKING.times && ASKING.everyMs,
  });
  const actions = (
    <>
      <Link href="/cleanup" className={buttonStyle()}>
        Back to Clean-up
      </Link>
      <Link href={activityAddress(name)} className={buttonStyle()}>
        Its activity
      </Link>
    </>
  );
  return (
    <Empty whole icon={CircleOff} title={`${title} is gone`} actions={actions}>
      <PageTitle title={title} status="deleted" />
      {teardown && <TornDownBy teardown={teardown} gone />}
      {teardown === null && <p>Offshoot has no record of a teardown, so another tool may have removed it.</p>}
    </Empty>
  );
}
