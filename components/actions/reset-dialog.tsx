"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Database } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { toOffshootError } from "@/lib/model/error";
import { awaitsConsent, type Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";

function Consequences({ plan: { changes, blockers, warnings } }: { plan: Plan }): ReactNode {
  const data = changes.filter(({ losesData }) => losesData);
  const jobs = changes.filter(({ kind, action }) => kind === "Job" && (action === "replace" || action === "create"));
  return (
    <>
      <ProblemList label="Blockers" tone="bad" problems={blockers} />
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

function refusalOf(plan: Plan | undefined): string | undefined {
  if (!plan) return "What would go is not known yet.";
  if (plan.blockers.length > 0) return "Something blocks this reset.";
  return plan.changes.some(awaitsConsent) ? "Another change needs consent first. See Preview changes." : undefined;
}

function ResetDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const offline = useOffline();
  const request = { name, options: { reset: true } };
  const queryKey = ["reset", name];
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) => offshoot.plan(request, signal),
    gcTime: 0,
    staleTime: Infinity,
  });
  const plan = query.data;
  const reset = useMutation({
    mutationFn: (digest: string | undefined) => offshoot.start({ type: "deploy", request: { ...request, digest } }),
    onSuccess: () => {
      toast.success(`Reset of ${name} started`);
      onClose();
    },
    onError: (error) => client.setQueryData(queryKey, toOffshootError(error).plan),
  });

  return (
    <Dialog
      title={`Reset ${name}?`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look="danger"
            busy={reset.isPending}
            refusal={refusalOf(plan) ?? offline}
            onClick={() => reset.mutate(plan?.digest)}
          >
            Reset
          </Button>
        </>
      }
    >
      {reset.error &&
        (toOffshootError(reset.error).code === "stale-plan" ? (
          <Callout tone="busy" role="alert">
            <p>The environment changed while you were looking, so nothing was deleted. This is what would go now.</p>
          </Callout>
        ) : (
          <ErrorNotice error={reset.error} />
        ))}
      <Loaded query={query} doing="Finding the data that would go…">
        {(loaded) => <Consequences plan={loaded} />}
      </Loaded>
    </Dialog>
  );
}

export function ResetHost(): ReactNode {
  const [name, setName] = useDialogTarget("reset");
  return name && <ResetDialog key={name} name={name} onClose={() => setName(null)} />;
}
