"use client";
import { useQuery } from "@tanstack/react-query";
import { ArchiveRestore, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, useState, type ReactNode } from "react";
import { useTeardownRefusal } from "@/components/access/use-rights";
import { OpenLink } from "@/components/actions/open-link";
import { ReviewHost } from "@/components/bulk/selection-bar";
import { OutageNotice } from "@/components/clusters/outage";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { onRow } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ErrorNotice } from "@/components/problems/error-notice";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Loading } from "@/components/ui/loading";
import { PageTitle } from "@/components/ui/page-title";
import { Tag } from "@/components/ui/tag";
import { RelativeTime } from "@/components/ui/time";
import { describeResources, NO_RESOURCES } from "@/lib/model/amounts";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { originOf, titleOf } from "@/lib/model/names";
import { enumerate } from "@/lib/model/text";
import { CostFact } from "./cost-fact";
import { useFullTitle } from "./environment-name";
import { Heading } from "./heading";
import { ObjectsTab } from "./objects-tab";
import { UnmanagedGone } from "./unmanaged-gone";
import { Workloads } from "./workloads";

/** A leftover is in no list, so no event tells of it. */
const LEFTOVER_MS = 5000;

const isGone = (error: unknown): boolean => Boolean(error) && toOffshootError(error).code === "no-such-environment";

/** The page of an environment that has no record: another tool's, or a leftover. */
export function UnmanagedScreen({ first }: { first: EnvironmentDetail }): ReactNode {
  const name = qualifiedName(first);
  const isLeftover = originOf(first.name) === "leftover";
  const refusal = useTeardownRefusal(first);
  const [, confirmTeardown] = useDialogTarget("teardown");
  const [, review] = useDialogTarget("review");
  const [deleted, setDeleted] = useState(false);
  const router = useRouter();
  const [successor, setSuccessor] = useState<string>();
  const {
    data = first,
    error,
    refetch,
  } = useQuery({
    ...queries.detail(offshoot, name),
    refetchInterval: ({ state }) => isLeftover && !isGone(state.error) && LEFTOVER_MS,
  });
  useEffect(
    () =>
      onRow((row) => {
        if (`leftover_${qualifiedName(row)}` === name && row.status !== "deleted") {
          setSuccessor(qualifiedName(row));
          void refetch();
        }
        if (qualifiedName(row) !== name) return;
        setDeleted(row.status === "deleted");
        if (row.status !== "deleted") void refetch();
      }),
    [name, refetch],
  );
  const recovered = isGone(error) && successor;
  useEffect(() => {
    if (recovered) router.replace(environmentAddress(recovered));
  }, [recovered, router]);

  const { namespace, status, owner, createdAt, deployedAt, requested = NO_RESOURCES } = data;
  const title = useFullTitle()(data);
  const requests = enumerate(describeResources(requested));
  if (recovered) return <Loading>Opening the recovered environment…</Loading>;
  if (deleted || isGone(error)) return <UnmanagedGone environment={data} />;
  return (
    <div className="space-y-4">
      <PageTitle title={title} status={status} />
      <Heading
        environment={data}
        title={titleOf(data)}
        tag={<Tag>{isLeftover ? "Leftover" : "Unmanaged"}</Tag>}
        actions={
          <>
            {status !== "deleting" && <OpenLink environment={data} className={buttonStyle()} />}
            {isLeftover && status !== "deleting" && (
              <Button look="primary" icon={ArchiveRestore} refusal={refusal} onClick={() => review("recover")}>
                Recover…
              </Button>
            )}
            <Button icon={Trash2} className="text-bad" refusal={refusal} onClick={() => confirmTeardown(name)}>
              Tear down…
            </Button>
          </>
        }
      >
        <p className="text-muted wrap-anywhere">
          Made <RelativeTime time={createdAt} />
          {owner && ` by ${owner}`} · Deployed <RelativeTime time={deployedAt} />
          {namespace && ` · Namespace ${namespace}`}
          {requests && ` · Requests ${requests}`}
          <CostFact cost={data.monthlyCost} />
        </p>
      </Heading>
      {isLeftover && <ReviewHost types={["recover"]} names={[name]} onStarted={() => undefined} />}
      <OutageNotice environment={data} />
      {error && <ErrorNotice error={error} retry={refetch} />}
      <ProblemList label="Problems" tone="bad" problems={data.problems} />
      <Callout tone="busy">
        <p>
          {isLeftover
            ? "This installation made these objects, and has no record of them. Recover takes them back, with their data."
            : "Another tool made this environment, so Offshoot does not deploy it and it never expires."}{" "}
          A teardown deletes the objects below.
        </p>
      </Callout>
      <ProblemList label="Warnings" tone="warn" problems={data.warnings} />
      {data.workloads.length > 0 && <Workloads environment={data} />}
      <ObjectsTab environment={data} />
    </div>
  );
}
