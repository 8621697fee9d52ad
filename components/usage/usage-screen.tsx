"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn, Download } from "lucide-react";
import { useQueryState, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Callout } from "@/components/ui/callout";
import { Empty } from "@/components/ui/empty";
import { Loading } from "@/components/ui/loading";
import { PageTitle } from "@/components/ui/page-title";
import { Section } from "@/components/ui/section";
import { Segmented } from "@/components/ui/segmented";
import type { UsageReport } from "@/lib/model/usage";
import { groupingNoun, usageCaveats } from "@/lib/model/usage-words";
import { barsOf, countMeasure, measuresOf, seriesOf } from "./bars";
import { usageFilter, usageSearch } from "./filters";
import { Summary } from "./summary";
import { TimeChart } from "./time-chart";
import { UsageTable } from "./usage-table";
import { UsageToolbar } from "./usage-toolbar";

/** A server writes each minute. An empty page is waiting for the first write. */
const REFRESH_MS = { empty: 3000, filled: 60_000 };

function ChartSection({ report }: { report: UsageReport }): ReactNode {
  const [chosen, choose] = useQueryState("chart");
  const measures = measuresOf(report.total);
  // Many manifests request nothing, and an empty chart would be the first thing to see.
  const measure =
    measures.find(({ value }) => value === chosen) ?? measures.find(({ of }) => of(report.total) > 0) ?? countMeasure;
  const { unit, bars } = barsOf(report, measure);
  const title = `${measure.title} each ${unit}`;
  return (
    <Section
      title={title}
      aside={
        <div className="flex overflow-x-auto sm:-my-px">
          <Segmented
            label="What the chart shows"
            value={measure.value}
            choices={measures}
            onChange={(value) => void choose(value)}
          />
        </div>
      }
    >
      <TimeChart
        key={report.since}
        bars={bars}
        series={seriesOf(report)}
        measure={measure}
        label={`${title}, by ${groupingNoun(report.by)}`}
      />
    </Section>
  );
}

export function UsageScreen(): ReactNode {
  const [search, setSearch] = useQueryStates(usageSearch, { history: "push" });
  const filter = usageFilter(search);
  const query = useQuery({
    ...queries.usage(offshoot, filter),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.groups.length === 0 ? REFRESH_MS.empty : REFRESH_MS.filled),
  });
  const report = query.data;
  const caveats = report ? usageCaveats(report) : [];
  const isIncomplete = report?.clusters?.some(({ totals }) => totals !== "current");
  const filtered = Boolean(search.project ?? search.cluster);

  return (
    <div className="space-y-3">
      <PageTitle title="Usage" />
      <div className="flex flex-wrap items-baseline gap-2 pb-1">
        <h1 className="text-xl font-semibold tracking-tight">Usage</h1>
        <a
          download
          href={`/api/v1/usage.csv?${new URLSearchParams(filter)}`}
          className={`${buttonStyle("quiet")} ml-auto self-center`}
        >
          <Download /> Export CSV
        </a>
      </div>
      <UsageToolbar search={search} onChange={setSearch} labelKeys={report?.labelKeys ?? []} />
      {query.error && <ErrorNotice error={query.error} retry={query.refetch} />}
      {isIncomplete && <Callout tone="warn">{caveats.shift()}</Callout>}
      {!report ? (
        <div className="card empty:hidden">{!query.error && <Loading>Adding up the usage…</Loading>}</div>
      ) : report.groups.length === 0 ? (
        <div className="card">
          <Empty
            icon={ChartColumn}
            title="No usage in this time"
            actions={
              filtered && (
                <Button onClick={() => void setSearch({ project: null, cluster: null })}>Clear the filters</Button>
              )
            }
          >
            <p>While a server runs, it adds up what environments request. A new one shows here within a minute.</p>
          </Empty>
        </div>
      ) : (
        <>
          <div className="grid gap-3 lg:grid-cols-[minmax(0,1fr)_18rem]">
            <ChartSection report={report} />
            <div className="grid gap-3 sm:max-lg:grid-cols-2 lg:grid-rows-[auto_1fr]">
              <Summary title="Requested" figures={report.total} />
              <Summary
                title="Saved by sleep"
                figures={report.total.saved}
                empty="Nothing that requests CPU or memory slept in this time."
              />
            </div>
          </div>
          <UsageTable report={report} />
        </>
      )}
      {report && (
        <p className="text-xs text-muted">
          {[...caveats, "Days are in UTC, and figures are up to two minutes behind."].join(" ")}
        </p>
      )}
    </div>
  );
}
