"use client";
import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { ChartColumn, CircleCheck, SearchX, WifiOff } from "lucide-react";
import Link from "next/link";
import { useQueryStates } from "nuqs";
import { useEffect, useState, type ReactNode } from "react";
import { RecentActions } from "@/components/bulk/recent-actions";
import { SelectionBar } from "@/components/bulk/selection-bar";
import { useSelection } from "@/components/bulk/use-selection";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useSettled } from "@/components/data/use-settled";
import { ErrorNotice } from "@/components/problems/error-notice";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { Loading } from "@/components/ui/loading";
import { PageTitle } from "@/components/ui/page-title";
import { Prose } from "@/components/ui/prose";
import { uniqueName } from "@/lib/model/cluster-names";
import { count } from "@/lib/model/text";
import { FIRST_ROWS, queueFilter, queueSearch } from "./filters";
import { QueueTable } from "./queue-table";
import { QueueToolbar } from "./queue-toolbar";
import { Totals } from "./totals";
import { UsageChart } from "./usage-chart";

const REFRESH_MS = 10_000;

interface EmptyProps {
  filtered: boolean;
  cluster: string | null;
  others: number;
  onClear: () => void;
  onAll: () => void;
}

function EmptyQueue(props: EmptyProps): ReactNode {
  const { filtered, others, onClear, onAll } = props;
  const showAll = others > 0 && <Button onClick={onAll}>Show {count(others, "environment")} in use</Button>;
  if (useOffline(props)) {
    return (
      <Empty icon={WifiOff} title="Waiting for the connection">
        <p>What is stale appears here as soon as it is back.</p>
      </Empty>
    );
  }
  if (filtered) {
    const actions = (
      <>
        <Button onClick={onClear}>Clear the filters</Button>
        {showAll}
      </>
    );
    return <Empty icon={SearchX} title={others > 0 ? "Nothing stale matches" : "Nothing matches"} actions={actions} />;
  }
  return (
    <Empty icon={CircleCheck} title="Nothing to clean up" actions={showAll}>
      <p>
        <Prose>
          An environment comes here when it has expired, its branch is merged or deleted, or it has failed or not been
          deployed for long. To see what other tools left, add `discover` to `offshoot.yaml`.
        </Prose>
      </p>
    </Empty>
  );
}

export function CleanupScreen(): ReactNode {
  const client = useQueryClient();
  const [search, setSearch] = useQueryStates(queueSearch, { history: "push" });
  const filter = queueFilter({ ...search, q: useSettled(search.q, 200) });
  const filtered = Object.keys(filter).length > 0;
  const [limit, setLimit] = useState(FIRST_ROWS);
  const query = useQuery({
    ...queries.queue(offshoot, { ...filter, show: search.show, limit }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
  const queue = query.data;
  const stale = filtered || query.isPlaceholderData ? undefined : queue?.totals.stale.environments;
  useEffect(() => {
    if (stale !== undefined) client.setQueryData(queries.staleCount(offshoot).queryKey, { count: stale });
  }, [client, stale]);

  const [picked, pick] = useSelection("queue");
  // What the filters hide is not acted on.
  const matching = [...(queue?.items.map(uniqueName) ?? []), ...(queue?.selectable ?? [])];
  const selected = new Set(matching.filter((name) => picked.has(name)));
  const isWhole = queue?.selectable.every((name) => selected.has(name));
  // The banner says that already.
  const warnings = queue?.warnings.filter(({ code }) => code !== "cluster-unavailable") ?? [];
  const passedOver = queue && isWhole ? queue.total - selected.size : 0;

  return (
    <div className="flex flex-col gap-3">
      <PageTitle title="Clean-up" />
      <div className="flex items-baseline gap-2 pb-1">
        <h1 className="text-xl font-semibold tracking-tight">Clean-up</h1>
        {queue && <span className="text-base text-muted tabular-nums">{queue.total.toLocaleString("en")}</span>}
        {queue?.provisional && !query.error && queue.total > 0 && (
          <span role="status" className="min-w-0 truncate text-xs text-muted">
            Still looking for leftovers and deleted branches…
          </span>
        )}
        <span className="flex-1" />
        <RecentActions />
        <Link href="/usage" prefetch={false} className={`${buttonStyle("quiet")} self-center`}>
          <ChartColumn /> Usage
        </Link>
      </div>
      <QueueToolbar search={search} onChange={setSearch} />
      {query.error && <ErrorNotice error={query.error} retry={query.refetch} />}
      {queue && (filtered || queue.totals.all.environments > 0) && (
        <div className="grid gap-3 max-sm:contents lg:grid-cols-[minmax(0,1fr)_minmax(0,2fr)]">
          <Totals totals={queue.totals} />
          {/* On a phone it would push every row off the first screen. */}
          <div className="grid grid-cols-1 max-sm:order-last">
            <UsageChart usage={queue.usage} totals={queue.totals} />
          </div>
        </div>
      )}
      <ProblemList label="Warnings" tone="warn" problems={warnings} />
      {queue && queue.unmatched > 0 && search.show === "stale" && (
        <p className="text-muted">
          Not counted as stale: {count(queue.unmatched, "unmanaged environment")} that{" "}
          {queue.unmatched > 1 ? "match no branch but still run" : "matches no branch but still runs"}.{" "}
          <button
            type="button"
            className="link text-ink"
            onClick={() => void setSearch({ show: "all", reason: "no-branch" })}
          >
            Show all that match no branch
          </button>
        </p>
      )}
      {queue && (
        <SelectionBar
          names={[...selected]}
          types={["recover", "sleep", "extend", "teardown"]}
          remark={passedOver > 0 ? `${passedOver.toLocaleString("en")} passed over` : undefined}
          onClear={() => pick(() => [])}
        />
      )}
      <div key={queue ? "queue" : "loading"} className="card empty:hidden">
        {!queue || (queue.provisional && queue.total === 0) ? (
          !query.error && <Loading>Finding what is stale…</Loading>
        ) : queue.total > 0 ? (
          <QueueTable
            grouped={search.group !== null}
            items={queue.items}
            selectable={queue.selectable}
            selected={selected}
            onSelect={pick}
          />
        ) : (
          <EmptyQueue
            filtered={filtered}
            cluster={search.cluster}
            others={queue.totals.all.environments}
            onClear={() => void setSearch(null)}
            onAll={() => void setSearch({ show: "all" })}
          />
        )}
      </div>
      {queue && queue.total > queue.items.length && (
        <div className="text-center">
          <Button busy={query.isPlaceholderData} onClick={() => setLimit(limit * 3)}>
            Show more ({(queue.total - queue.items.length).toLocaleString("en")} left)
          </Button>
        </div>
      )}
    </div>
  );
}
