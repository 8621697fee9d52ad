"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleCheck, CircleDashed, CircleMinus, CircleX, LoaderCircle } from "lucide-react";
import Link from "next/link";
import { useEffect, type ReactNode } from "react";
import { useRefusal } from "@/components/access/use-rights";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { EnvironmentName } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Loading } from "@/components/ui/loading";
import { Prose } from "@/components/ui/prose";
import { ShowMore } from "@/components/ui/show-more";
import { RelativeTime } from "@/components/ui/time";
import type { BulkAction, BulkItem, BulkType } from "@/lib/model/bulk";
import { bulkWords, describeCounts, titleOfAction } from "@/lib/model/bulk-words";
import { qualifiedName } from "@/lib/model/cluster-names";
import { ProgressBar } from "./progress-bar";

const REFRESH_MS = 1000;

const looks = {
  failed: { icon: CircleX, colour: "text-bad" },
  skipped: { icon: CircleMinus, colour: "text-warn" },
  working: { icon: LoaderCircle, colour: "text-busy" },
  queued: { icon: CircleDashed, colour: "text-muted" },
  done: { icon: CircleCheck, colour: "text-good" },
};
const gravestFirst = Object.keys(looks);

function Item({ item, type }: { item: BulkItem; type: BulkType }): ReactNode {
  const { state, detail } = item;
  const { icon: Icon, colour } = looks[state];
  const isGone = state === "done" && type === "teardown";
  return (
    <li className="flex gap-2 px-3 py-1.5 wrap-anywhere">
      <Icon className={clsx("mt-[5px]", colour, state === "working" && "animate-spin")} />
      <div className="min-w-0 flex-1">
        <p className="flex justify-between gap-3 leading-6">
          {isGone ? (
            <EnvironmentName environment={item} />
          ) : (
            <Link href={environmentAddress(qualifiedName(item))} prefetch={false} className="min-w-0 rounded-sm">
              <EnvironmentName environment={item} className="link" />
            </Link>
          )}{" "}
          <span className={clsx("shrink-0 first-letter:uppercase", state === "failed" ? colour : "text-muted")}>
            {state === "done" ? bulkWords[type].done : state}
          </span>
        </p>
        {detail && (
          <p className="text-xs leading-5 text-muted">
            <Prose>{detail}</Prose>
          </p>
        )}
      </div>
    </li>
  );
}

function Results({ action }: { action: BulkAction }): ReactNode {
  const { type, actor, startedAt, endedAt, stopped, counts, items } = action;
  // Nothing moves while it runs. Afterwards the items that need attention come first.
  const rank = ({ state }: BulkItem): number => (endedAt ? gravestFirst.indexOf(state) : 0);
  return (
    <>
      <div>
        <p role="status" className="font-medium">
          {describeCounts(action)}
        </p>
        <p className="text-muted">
          Started by {actor} <RelativeTime time={startedAt} />
          {stopped ? ", and stopped." : endedAt ? "." : ". It goes on if you close this tab."}
        </p>
      </div>
      {!endedAt && (
        <ProgressBar label="Progress" done={items.length - counts.queued - counts.working} of={items.length} />
      )}
      <div className="card overflow-hidden">
        <ShowMore items={items.toSorted((a, b) => rank(a) - rank(b))} step={200} noun="environment">
          {(shown) => (
            <ul aria-label="Results" className="divide-y">
              {shown.map((item) => (
                <Item key={qualifiedName(item)} item={item} type={type} />
              ))}
            </ul>
          )}
        </ShowMore>
      </div>
    </>
  );
}

function ActionDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const options = queries.bulkAction(offshoot, id);
  const query = useQuery({ ...options, refetchInterval: ({ state }) => state.data?.endedAt === null && REFRESH_MS });
  const action = query.data;
  const refusal = useRefusal(action?.actor === useOverview().actor ? "read" : "cleanUp");
  const stop = useMutation({
    mutationFn: () => offshoot.stopBulk(id),
    onSuccess: (stopped) => client.setQueryData(options.queryKey, stopped),
  });
  const endedAt = action?.endedAt;
  useEffect(() => {
    if (endedAt) for (const key of ["queue", "bulk-actions"]) void client.invalidateQueries({ queryKey: [key] });
  }, [client, endedAt]);

  return (
    <Dialog
      title={action ? titleOfAction(action) : "Bulk action"}
      onClose={onClose}
      footer={
        <>
          {/* It keeps away from where a double click on the confirmation would land. */}
          {action && !action.stopped && action.counts.queued > 0 && (
            <Button className="mr-auto" busy={stop.isPending} refusal={refusal} onClick={() => stop.mutate()}>
              Skip the rest
            </Button>
          )}
          <Button onClick={onClose}>{endedAt === null ? "Hide" : "Done"}</Button>
        </>
      }
    >
      {stop.error && <ErrorNotice error={stop.error} />}
      {query.error && <ErrorNotice error={query.error} retry={query.refetch} />}
      {action ? <Results action={action} /> : !query.error && <Loading>Loading the results…</Loading>}
    </Dialog>
  );
}

export function BulkActionHost(): ReactNode {
  const [id, show] = useDialogTarget("bulk");
  return id && <ActionDialog key={id} id={id} onClose={() => show(null)} />;
}
