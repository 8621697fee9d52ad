"use client";
import { Database } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ProblemList } from "@/components/problems/problem-card";
import { Callout } from "@/components/ui/callout";
import type { Plan } from "@/lib/model/plan";
import type { DeployRequest } from "@/lib/model/request";
import { enumerate } from "@/lib/model/text";
import { ConfirmPlan } from "./confirm-plan";

function Consequences({ plan: { changes, warnings } }: { plan: Plan }): ReactNode {
  const data = changes.filter(({ losesData }) => losesData);
  const jobs = changes.filter(({ kind, action }) => kind === "Job" && (action === "replace" || action === "create"));
  return (
    <>
      <p className="text-muted">
        The app stops and starts over{jobs.length > 0 && `, and runs ${enumerate(jobs.map(({ name }) => name))} again`}.
        Its name, link, commit and parameters stay.
      </p>
      {data.length > 0 ? (
        <Callout tone="warn">
          <p className="font-medium">
            The data in {data.length > 1 ? "these volumes" : "this volume"} is deleted for good
          </p>
          <ul aria-label="Stored data">
            {data.map(({ name }, index) => (
              <li key={index} className="flex items-center gap-2 leading-6">
                <Database className="text-muted" /> {name}
              </li>
            ))}
          </ul>
        </Callout>
      ) : (
        <p>It has no volume to empty. Whatever the app holds in memory or in temporary files is lost.</p>
      )}
      <ProblemList
        label="Data that stays"
        tone="warn"
        problems={warnings.filter(({ code }) => code === "data-stays")}
      />
    </>
  );
}

function ResetDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const request = { name, options: { reset: true } };
  async function start(seen: DeployRequest, title: string): Promise<void> {
    await offshoot.start({ type: "deploy", request: { ...request, ...seen } });
    toast.success(`Reset of ${title} started`);
  }
  return (
    <ConfirmPlan
      name={name}
      verb="Reset"
      plan={(signal) => offshoot.plan(request, signal)}
      start={start}
      onClose={onClose}
      height="h-52 sm:h-44"
    >
      {(plan) => <Consequences plan={plan} />}
    </ConfirmPlan>
  );
}

export function ResetHost(): ReactNode {
  const [name, setName] = useDialogTarget("reset");
  return name && <ResetDialog key={name} name={name} onClose={() => setName(null)} />;
}
