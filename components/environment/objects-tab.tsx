"use client";
import clsx from "clsx";
import { Box, CornerDownRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { VariablesTable } from "@/components/env/variables-table";
import { Empty } from "@/components/ui/empty";
import { SearchField } from "@/components/ui/search-field";
import { ShowMore } from "@/components/ui/show-more";
import { StatusIcon } from "@/components/ui/status";
import { Tag } from "@/components/ui/tag";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import { count } from "@/lib/model/text";
import { objectTree, type ObjectNode } from "./object-tree";
import { ObjectYaml } from "./object-yaml";
import { RunAgainButton } from "./run-again";
import { usePageSearch } from "./use-page-search";
import { workloadStatus } from "./workloads";

function Node({ node, current, onChoose }: { node: ObjectNode; current: boolean; onChoose: () => void }): ReactNode {
  const { ref, workload, pod, relation, deleting } = node;
  return (
    <button
      type="button"
      aria-current={current || undefined}
      onClick={onChoose}
      className={clsx(
        "flex min-h-8 w-full min-w-0 items-center gap-2 rounded-md px-2.5 text-left -outline-offset-2 hover:bg-wash aria-[current]:bg-picked aria-[current]:shadow-[inset_2px_0_var(--color-focus)]",
        pod && "pl-7",
      )}
    >
      {pod ? (
        <CornerDownRight className="text-muted" />
      ) : workload ? (
        <StatusIcon status={workloadStatus[workload.state]} />
      ) : (
        <Box className="text-muted" />
      )}
      <span title={objectLabel(ref)} className="min-w-0 flex-1 truncate">
        <span className={pod ? "sr-only" : "text-muted"}>{ref.kind}/</span>
        <span className={clsx(!pod && "font-medium")}>{ref.name}</span>
      </span>{" "}
      {deleting ? <Tag tone="warn">deleting</Tag> : relation && relation !== "owned" && <Tag>{relation}</Tag>}
      <span
        className={clsx(
          "max-w-1/2 truncate text-xs tabular-nums",
          pod && !pod.ready && pod.state !== "Completed" ? "text-warn" : "text-muted",
        )}
      >
        {workload && `${workload.ready}/${workload.desired}`}
        {pod && (pod.restarts > 0 ? `${pod.state} · ${count(pod.restarts, "restart")}` : pod.state)}
      </span>
    </button>
  );
}

export function ObjectsTab({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { search, change } = usePageSearch();
  const [filter, setFilter] = useState("");
  const nodes = objectTree(environment);
  const matching = nodes.filter((node) =>
    `${node.key} ${node.pod?.workload ?? ""}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const current = search.object ? nodes.find((node) => node.key === search.object) : nodes[0];

  if (nodes.length === 0) {
    return (
      <Empty icon={Box} title="No objects">
        <p>{environment.status === "deleting" ? "They are all gone." : "They show here once they are applied."}</p>
      </Empty>
    );
  }
  return (
    <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,2fr)_minmax(0,3fr)]">
      <div className="card min-w-0">
        <div className="border-b p-1.5">
          <SearchField
            aria-label="Filter the objects"
            placeholder="Filter the objects"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        </div>
        <div className="max-h-72 overflow-y-auto p-1.5 lg:max-h-[65dvh]">
          {matching.length === 0 && <p className="p-2.5 text-muted">No object matches.</p>}
          <ShowMore items={matching} step={200} noun="object">
            {(shown) => (
              <ul aria-label="Objects">
                {shown.map((node) => (
                  <li key={node.key} className="relative flex items-center">
                    <Node node={node} current={node === current} onChoose={() => void change({ object: node.key })} />
                    <RunAgainButton environment={environment} node={node} />
                  </li>
                ))}
              </ul>
            )}
          </ShowMore>
        </div>
      </div>
      {current ? (
        <div className="min-w-0 space-y-4">
          <VariablesTable environment={environment} workload={objectLabel(current.ref)} />
          <ObjectYaml key={current.key} environment={environment} node={current} />
        </div>
      ) : (
        <div className="card">
          <Empty icon={Box} title={`${search.object} is gone`}>
            <p>Choose another from the list.</p>
          </Empty>
        </div>
      )}
    </div>
  );
}
