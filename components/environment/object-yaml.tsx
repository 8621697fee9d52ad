"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Copy, RotateCw, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { PortForwardCommand } from "@/components/terminal/port-forward-command";
import { Button } from "@/components/ui/button";
import { copyText } from "@/components/ui/copy";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { RelativeTime } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import type { ObjectNode } from "./object-tree";
import { usePageSearch } from "./use-page-search";
import { RestartButton } from "./workloads";

function Line({ text }: { text: string }): ReactNode {
  const key = /^[ -]*[\w./-]+:(?= |$)/.exec(text)?.[0] ?? "";
  return (
    <>
      <span className="text-muted">{key}</span>
      {`${text.slice(key.length)}\n`}
    </>
  );
}

export function ObjectYaml({
  environment,
  node: { key, ref, pod, workload, deleting, relation },
}: {
  environment: EnvironmentDetail;
  node: ObjectNode;
}): ReactNode {
  const { open } = usePageSearch();
  const label = objectLabel(ref);
  const query = useQuery({
    // It is read again whenever the stream says that something about it has changed.
    queryKey: ["environment", qualifiedName(environment), "object", key, pod, workload, deleting],
    queryFn: () => offshoot.object(qualifiedName(environment), ref),
    placeholderData: keepPreviousData,
    staleTime: 0,
    gcTime: 0,
  });
  const logs =
    ref.kind === "Pod"
      ? { pod: ref.name }
      : environment.pods.some((each) => each.workload === label) && { workload: label };
  return (
    <Section
      title={label}
      aside={
        <div className="-mr-2 flex flex-wrap items-center gap-0.5">
          {query.dataUpdatedAt > 0 && (
            <span className="mr-1.5 text-xs">
              Read <RelativeTime time={new Date(query.dataUpdatedAt).toISOString()} />
            </span>
          )}
          {logs && (
            <Button look="quiet" icon={ScrollText} onClick={() => open({ tab: "logs", ...logs })}>
              Logs
            </Button>
          )}
          {workload && <RestartButton environment={environment} workload={ref} labelled />}
          <Button look="quiet" icon={RotateCw} busy={query.isFetching} onClick={() => void query.refetch()}>
            Refresh
          </Button>
          <Button
            look="quiet"
            icon={Copy}
            refusal={query.data ? undefined : "It is not loaded."}
            onClick={() => void copyText(query.data?.yaml ?? "", "the YAML")}
          >
            Copy
          </Button>
        </div>
      }
    >
      {query.data?.ports && relation !== "patched" && (
        <PortForwardCommand environment={environment} target={ref} ports={query.data.ports} />
      )}
      {query.error && query.data && (
        <div className="p-3">
          <ErrorNotice error={query.error} />
        </div>
      )}
      <Loaded query={query} doing="Reading it from the cluster…">
        {({ yaml }) => (
          <div role="group" aria-label="Live YAML" tabIndex={0} className="max-h-[65dvh] overflow-auto rounded-b-lg">
            <ShowMore items={yaml.trimEnd().split("\n")} step={1000} noun="line">
              {(lines) => (
                <pre className="w-fit p-4 text-xs leading-5">
                  {lines.map((text, index) => (
                    <Line key={index} text={text} />
                  ))}
                </pre>
              )}
            </ShowMore>
          </div>
        )}
      </Loaded>
    </Section>
  );
}
