"use client";
import clsx from "clsx";
import { RotateCcw, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { useQuickAction } from "@/components/actions/quick-action";
import { useDeployRefusal } from "@/components/actions/use-redeploy";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/section";
import { ShowMore } from "@/components/ui/show-more";
import { StatusIcon } from "@/components/ui/status";
import type { EnvironmentDetail, Status, Workload } from "@/lib/model/environment";
import { objectLabel } from "@/lib/model/names";
import type { ObjectRef } from "@/lib/model/plan";
import { shortCommit, shorten } from "@/lib/model/text";
import { usePageSearch } from "./use-page-search";

export const workloadStatus: Record<Workload["state"], Status> = {
  ready: "ready",
  progressing: "deploying",
  waiting: "waiting",
  failed: "failed",
};
const barColours: Record<Workload["state"], string> = {
  ready: "bg-good",
  progressing: "bg-busy",
  waiting: "bg-warn",
  failed: "bg-bad",
};

/** The kinds whose controller replaces its pods one by one. */
const restartable = ["Deployment", "StatefulSet", "DaemonSet"];

export function RestartButton({
  environment,
  workload,
  labelled,
}: {
  environment: EnvironmentDetail;
  workload: ObjectRef;
  labelled?: boolean;
}): ReactNode {
  const refusal = useDeployRefusal(environment, "restart");
  const label = objectLabel(workload);
  const { run, busy } = useQuickAction();
  if (!restartable.includes(workload.kind)) return null;
  return (
    <Button
      look="quiet"
      icon={RotateCcw}
      aria-label={`Restart ${label}`}
      title="Restart"
      busy={busy}
      refusal={refusal}
      onClick={() => run({ type: "restart", environment, workload })}
    >
      {labelled && "Restart"}
    </Button>
  );
}

const absences: Partial<Record<Status, string>> = {
  deploying: "They show here once they are applied.",
  deleting: "They are being removed.",
  sleeping: "They are stopped while it sleeps.",
};

/** The tag is what tells one build from the next, so the registry and the folders give way to it. */
function shortImage(image: string): string {
  return shorten(image.slice(image.lastIndexOf("/") + 1).replace(/[0-9a-f]{40,}/g, shortCommit), 48);
}

export function Workloads({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { workloads, pods, status } = environment;
  const { open } = usePageSearch();
  const ready = workloads.filter(({ state }) => state === "ready").length;
  return (
    <Section title="Workloads" aside={workloads.length > 0 && `${ready} of ${workloads.length} ready`}>
      {workloads.length === 0 && (
        <p className="p-4 text-muted">{absences[status] ?? "Nothing runs in this environment."}</p>
      )}
      <ShowMore
        items={workloads.toSorted((a, b) => Number(b.state === "failed") - Number(a.state === "failed"))}
        step={50}
        noun="workload"
      >
        {(shown) => (
          <ul className="divide-y">
            {shown.map((workload) => {
              const { name, kind, namespace, state, ready, desired, note, images } = workload;
              const label = objectLabel(workload);
              return (
                <li key={`${namespace} ${label}`} className="flex items-center gap-2.5 py-2 pr-2.5 pl-4">
                  <StatusIcon status={workloadStatus[state]} className="mt-[3px] self-start" />
                  <div className="min-w-0 flex-1">
                    <p className="wrap-anywhere">
                      <span className="font-medium">{name}</span>{" "}
                      <span
                        className={clsx("ml-1", !note && "sr-only", state === "failed" ? "text-bad" : "text-muted")}
                      >
                        {note ?? state}
                      </span>
                    </p>
                    <p title={images.join("\n")} className="text-xs text-muted wrap-anywhere">
                      {[kind, ...images.map(shortImage)].join(" · ")}
                    </p>
                  </div>
                  <div aria-hidden className="h-1.5 w-20 overflow-hidden rounded-full bg-line max-sm:hidden">
                    <div
                      className={clsx("h-full transition-[width]", barColours[state])}
                      style={{ width: `${desired > 0 ? (100 * ready) / desired : 0}%` }}
                    />
                  </div>
                  <span className="min-w-7 text-right text-muted tabular-nums">
                    {ready}/{desired}
                  </span>
                  <div className="flex w-14">
                    {pods.some((pod) => pod.workload === label) && (
                      <Button
                        look="quiet"
                        icon={ScrollText}
                        aria-label={`Logs of ${label}`}
                        title="Logs"
                        onClick={() => open({ tab: "logs", workload: label })}
                      />
                    )}
                    <span className="ml-auto flex">
                      <RestartButton environment={environment} workload={workload} />
                    </span>
                  </div>
                </li>
              );
            })}
          </ul>
        )}
      </ShowMore>
    </Section>
  );
}
