"use client";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ActionTag } from "@/components/preview/action-tag";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Loaded } from "@/components/problems/loaded";
import { ProblemList } from "@/components/problems/problem-card";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { Prose } from "@/components/ui/prose";
import { ShowMore } from "@/components/ui/show-more";
import { titleOf } from "@/lib/model/cleanup";
import { toOffshootError } from "@/lib/model/error";
import { objectLabel, type Plan } from "@/lib/model/plan";
import { enumerate } from "@/lib/model/text";

function storedData(plan: Plan): string[] {
  return plan.changes.filter((change) => change.losesData).map(objectLabel);
}

function Consequences({ plan }: { plan: Plan }): ReactNode {
  const data = storedData(plan);
  // Stored data has a box of its own.
  const summary = plan.summary.filter((sentence) => data.length === 0 || !sentence.includes("stored data"));
  const changes = plan.changes.toSorted((a, b) => Number(b.losesData ?? false) - Number(a.losesData ?? false));
  return (
    <>
      <ProblemList label="Blockers" tone="bad" problems={plan.blockers} />
      <p className="text-muted">
        <Prose>{summary.join(" ")}</Prose>
      </p>
      {data.length > 0 && (
        <Callout tone="warn">
          <p className="font-medium">Stored data is deleted for good</p>
          <p>It is in {enumerate(data)}.</p>
        </Callout>
      )}
      <ProblemList label="Warnings" tone="warn" problems={plan.warnings} />
      <div className="card overflow-hidden empty:hidden">
        {changes.length > 0 && (
          <ShowMore items={changes} step={50} noun="object">
            {(shown) => (
              <ul aria-label="Objects" className="divide-y">
                {shown.map((change, index) => (
                  <li key={index} className="flex items-start gap-2.5 px-3 py-1.5">
                    <ActionTag action={change.action} />
                    <span className="flex min-w-0 flex-1 flex-wrap justify-between gap-x-3 wrap-anywhere">
                      {objectLabel(change)} <span className="text-muted">{change.consequences.join(" · ")}</span>
                    </span>
                  </li>
                ))}
              </ul>
            )}
          </ShowMore>
        )}
      </div>
    </>
  );
}

function TeardownDialog({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const client = useQueryClient();
  const offline = useOffline();
  const [reason, setReason] = useState("");
  const queryKey = ["teardown", name];
  const query = useQuery({ queryKey, queryFn: () => offshoot.planTeardown(name), gcTime: 0, staleTime: Infinity });
  const plan = query.data;
  const teardown = useMutation({
    mutationFn: (digest: string | undefined) =>
      offshoot.start({ type: "teardown", name, request: { digest, reason: reason.trim() || undefined } }),
    onSuccess: onClose,
    onError: (error) => client.setQueryData(queryKey, toOffshootError(error).plan),
  });
  const refusal = !plan
    ? "What would go is not known yet."
    : plan.blockers.length > 0
      ? "Something blocks this teardown."
      : offline;

  return (
    <Dialog
      title={`Tear down ${titleOf({ name, branch: plan?.branch ?? null })}?`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look="danger"
            busy={teardown.isPending}
            refusal={refusal}
            onClick={() => teardown.mutate(plan?.digest)}
          >
            Tear down
          </Button>
        </>
      }
    >
      {teardown.error &&
        (toOffshootError(teardown.error).code === "stale-plan" ? (
          <Callout tone="busy" role="alert">
            <p>The environment changed while you were looking, so nothing was deleted. This is what would go now.</p>
          </Callout>
        ) : (
          <ErrorNotice error={teardown.error} />
        ))}
      <Loaded query={query} doing="Finding what would go…">
        {(loaded) => <Consequences plan={loaded} />}
      </Loaded>
      {plan && (
        <label className="block space-y-1.5">
          <span className="block font-medium">
            Reason <span className="font-normal text-muted">(optional, shown to whoever opens its link)</span>
          </span>
          <input
            maxLength={200}
            autoComplete="off"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
            className="field"
          />
        </label>
      )}
    </Dialog>
  );
}

export function TeardownHost(): ReactNode {
  const [name, setName] = useDialogTarget("teardown");
  return name && <TeardownDialog key={name} name={name} onClose={() => setName(null)} />;
}
