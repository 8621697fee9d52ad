"use client";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { ArrowUpRight, Download, History, SearchX } from "lucide-react";
import Link from "next/link";
import { useQueryStates } from "nuqs";
import { useCallback, type ReactNode } from "react";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { useSettled } from "@/components/data/use-settled";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { Loading } from "@/components/ui/loading";
import { PageTitle } from "@/components/ui/page-title";
import { qualifiedName } from "@/lib/model/cluster-names";
import { ActivityTable } from "./activity-table";
import { ActivityToolbar } from "./activity-toolbar";
import { activityFilter, activitySearch } from "./filters";

const REFRESH_MS = 5000;

export function ActivityScreen(): ReactNode {
  const [search, setSearch] = useQueryStates(activitySearch, { history: "push" });
  const filter = activityFilter({ ...search, q: useSettled(search.q, 200) });
  const list = useInfiniteQuery({
    ...queries.activity(offshoot, filter),
    placeholderData: keepPreviousData,
    // Somebody who has asked for older entries is reading, and they should not move.
    refetchInterval: ({ state }) => (state.data?.pages.length ?? 1) === 1 && REFRESH_MS,
  });
  const [first] = list.data?.pages ?? [];
  const entries = list.data?.pages.flatMap(({ items }) => items) ?? [];
  const onEnvironment = useCallback((environment: string) => void setSearch({ environment }), [setSearch]);
  const filtered = Object.keys(filter).length > 0;

  return (
    <div className="space-y-3">
      <PageTitle title="Activity" />
      <div className="flex flex-wrap items-baseline gap-2 pb-1">
        <h1 className="text-xl font-semibold tracking-tight">Activity</h1>
        {first && <span className="text-base text-muted tabular-nums">{first.total.toLocaleString("en")}</span>}
        <div className="ml-auto flex gap-1 self-center">
          {search.environment && (
            <Link
              href={environmentAddress(
                qualifiedName({ name: search.environment, cluster: search.cluster ?? undefined }),
              )}
              prefetch={false}
              className={buttonStyle("quiet")}
            >
              Its page <ArrowUpRight />
            </Link>
          )}
          <a download href={`/api/v1/activity.csv?${new URLSearchParams(filter)}`} className={buttonStyle("quiet")}>
            <Download /> Export CSV
          </a>
        </div>
      </div>
      <ActivityToolbar search={search} onChange={setSearch} inUse={first} />
      {list.error && <ErrorNotice error={list.error} retry={list.refetch} />}
      <div className="card empty:hidden">
        {!first ? (
          !list.error && <Loading>Loading the activity…</Loading>
        ) : entries.length > 0 ? (
          <ActivityTable entries={entries} onEnvironment={onEnvironment} />
        ) : filtered ? (
          <Empty
            icon={SearchX}
            title="No activity matches"
            actions={<Button onClick={() => void setSearch(null)}>Clear the filters</Button>}
          />
        ) : (
          <Empty icon={History} title="Nothing has happened yet">
            <p>Every deploy, hold and teardown is listed here, and stays after its environment is gone.</p>
          </Empty>
        )}
      </div>
      {list.hasNextPage && (
        <div className="text-center">
          <Button busy={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
            Show older
          </Button>
        </div>
      )}
    </div>
  );
}
