"use client";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useQueryStates } from "nuqs";
import { useCallback, useEffect, useMemo, type ReactNode } from "react";
import { SelectionBar } from "@/components/bulk/selection-bar";
import { useSelection } from "@/components/bulk/use-selection";
import { offshoot } from "@/components/data/client";
import { belongsTo } from "@/components/data/list-cache";
import { useOffline, useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loading } from "@/components/ui/loading";
import { PageTitle } from "@/components/ui/page-title";
import { qualifiedName } from "@/lib/model/cluster-names";
import { EmptyList } from "./empty-list";
import { filterSearch, listQuery, withLabel } from "./filters";
import { Table } from "./table";
import { Toolbar } from "./toolbar";

export function ListScreen(): ReactNode {
  const { actor } = useOverview();
  const [filters, setFilters] = useQueryStates(filterSearch, { history: "push" });
  const query = useMemo(() => listQuery(filters, actor), [filters, actor]);
  const list = useInfiniteQuery({ ...queries.list(offshoot, query), placeholderData: keepPreviousData });
  const { data, isPlaceholderData, hasNextPage, isFetching, isError, fetchNextPage } = list;
  const [selected, select] = useSelection("list");

  const known = useMemo(
    () => new Map(data?.pages.flatMap((page) => page.items.map((row) => [qualifiedName(row), row] as const))),
    [data],
  );
  const rows = useMemo(
    () => [...known.values()].filter(belongsTo(isPlaceholderData ? {} : query)),
    [known, query, isPlaceholderData],
  );
  const total = hasNextPage ? (data?.pages[0]?.total ?? 0) : rows.length;
  // With no connection, an empty list does not mean that there are none.
  const isCounted = useOffline({ cluster: filters.cluster }) === undefined || total > 0;

  const loadMore = useCallback(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  // A group is complete only when every page is there.
  useEffect(() => {
    if (filters.group || rows.length === 0) loadMore();
  }, [filters.group, rows.length, loadMore, data]);

  async function selectAll(): Promise<void> {
    const belongs = belongsTo(query);
    let loaded = list;
    while (loaded.hasNextPage && (loaded === list || !loaded.isError))
      loaded = await fetchNextPage({ cancelRefetch: false });
    const all = loaded.data?.pages.flatMap(({ items }) => items) ?? [];
    // What could be shared is only ever selected by itself.
    select((before) => [...before, ...all.flatMap((row) => (belongs(row) && !row.broad ? qualifiedName(row) : []))]);
  }

  const filterByLabel = useCallback(
    (label: string) => void setFilters(({ q }) => ({ q: withLabel(q, label) })),
    [setFilters],
  );

  return (
    <div className="space-y-3">
      <PageTitle title="Environments" />
      <div className="flex items-baseline gap-2 pb-1">
        <h1 className="text-xl font-semibold tracking-tight">Environments</h1>
        {data && isCounted && <span className="text-base text-muted tabular-nums">{total.toLocaleString("en")}</span>}
      </div>
      <Toolbar filters={filters} onChange={setFilters} labelKeys={data?.pages[0]?.labelKeys ?? []} />
      {list.error && <ErrorNotice error={list.error} retry={list.refetch} />}
      {data && (
        <SelectionBar
          names={rows.map(qualifiedName).filter((name) => selected.has(name))}
          types={["redeploy", "sleep", "extend", "teardown"]}
          onClear={() => select(() => [])}
        />
      )}
      <div className="card empty:hidden">
        {!data ? (
          !list.error && <Loading>Loading environments…</Loading>
        ) : (
          <Table
            view={isPlaceholderData ? "" : JSON.stringify(filters)}
            rows={rows}
            known={known}
            total={total}
            group={filters.group}
            selected={selected}
            onSelect={select}
            onSelectAll={() => void selectAll()}
            onLabel={filterByLabel}
            onNearEnd={loadMore}
            empty={
              <EmptyList
                filtered={Object.keys(query).length > 0}
                cluster={filters.cluster}
                onClear={() => void setFilters(null)}
              />
            }
          />
        )}
      </div>
    </div>
  );
}
