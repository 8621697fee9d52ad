import type { ReactNode } from "react";
import { workloadStatus } from "@/components/environment/workloads";
import { StatusIcon } from "@/components/ui/status";
import type { Workload } from "@/lib/model/environment";

const NAMED = 6;
const words: Record<Workload["state"], string> = {
  ready: "Running",
  progressing: "Starting",
  waiting: "Waiting for its build",
  failed: "Failed",
};

export function WorkloadProgress({ workloads }: { workloads: Workload[] }): ReactNode {
  const parts = workloads.filter(({ kind }) => kind !== "PersistentVolumeClaim" && kind !== "Service");
  const pending = parts.filter(({ state }) => state !== "ready");
  const done = parts.length - pending.length;
  const shown = parts.length > NAMED ? pending.slice(0, NAMED) : parts;
  const text = parts.length > 0 ? `${done} of ${parts.length} parts running` : "Getting started";
  return (
    <div className="card mx-auto mt-5! max-w-sm p-4 text-left">
      <p role="status" className="font-medium text-ink tabular-nums">
        {text}
      </p>
      <div
        role="progressbar"
        aria-label="Parts running"
        aria-valuenow={done}
        aria-valuemax={parts.length || 1}
        className="mt-2 h-1.5 overflow-hidden rounded-full bg-line"
      >
        <div
          className="h-full min-w-2 rounded-full bg-busy transition-[width] duration-500"
          style={{ width: `${(100 * done) / (parts.length || 1)}%` }}
        />
      </div>
      {shown.length > 0 && (
        <ul className="mt-3 space-y-1.5">
          {shown.map(({ kind, namespace, name, state }) => (
            <li key={`${kind}/${namespace}/${name}`} className="flex items-center gap-2">
              <StatusIcon status={workloadStatus[state]} />
              <span className="min-w-0 flex-1 truncate text-ink">{name}</span>
              <span className="shrink-0 text-xs">{words[state]}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
