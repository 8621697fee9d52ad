"use client";
import { useMutation, useQueries } from "@tanstack/react-query";
import { Check, LoaderCircle } from "lucide-react";
import Link from "next/link";
import pLimit from "p-limit";
import { useState, type ReactNode } from "react";
import { previewAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { ShowMore } from "@/components/ui/show-more";
import type { Environment } from "@/lib/model/environment";
import { toOffshootError, type OffshootError } from "@/lib/model/error";
import type { Plan } from "@/lib/model/plan";
import type { Command } from "@/lib/model/request";
import { count, enumerate } from "@/lib/model/text";
import { storedData } from "./teardown-dialog";
import { needsPreview } from "./use-redeploy";

export type BulkType = "redeploy" | "teardown";
type Outcome = "started" | OffshootError;

/** Leaves some of the browser's six connections to the stream and the rest of the page. */
const limit = pLimit(3);
const verbs: Record<BulkType, string> = { redeploy: "Redeploy", teardown: "Tear down" };

function Remark({
  name,
  outcome,
  plan,
  type,
}: {
  name: string;
  outcome: Outcome | undefined;
  plan: Plan | undefined;
  type: BulkType;
}): ReactNode {
  if (outcome === "started") {
    return (
      <span className="flex items-center gap-1 text-good">
        <Check /> Started
      </span>
    );
  }
  if (outcome && type === "redeploy" && needsPreview(outcome)) {
    return (
      <Link href={previewAddress(name, { redeploy: true })} className="link text-warn">
        Not started: see its preview
      </Link>
    );
  }
  if (outcome) {
    const reason =
      outcome.code === "stale-plan" ? "It changed after you reviewed it." : `${outcome.message} ${outcome.fix}`;
    return <span className="text-bad">Not started. {reason}</span>;
  }
  if (type === "redeploy") return null;
  if (!plan) return <LoaderCircle role="img" aria-label="Planning" className="mt-1 animate-spin text-muted" />;
  const data = storedData(plan);
  return (
    <span className="text-muted">
      {count(plan.changes.filter((change) => change.action === "delete").length, "object")}
      {data.length > 0 && <span className="text-warn">, with stored data in {enumerate(data, 3)}</span>}
    </span>
  );
}

interface Props {
  type: BulkType;
  /** Exactly these are reviewed and acted on. */
  environments: Environment[];
  onClose: (started: string[]) => void;
}

export function BulkDialog({ type, environments, onClose }: Props): ReactNode {
  const offline = useOffline();
  const [outcomes, setOutcomes] = useState<ReadonlyMap<string, Outcome>>(new Map());
  const plans = useQueries({
    queries: (type === "teardown" ? environments : []).map(({ name }) => ({
      queryKey: ["teardown", name],
      queryFn: ({ signal }: { signal: AbortSignal }) =>
        limit(() => {
          signal.throwIfAborted();
          return offshoot.planTeardown(name);
        }),
      gcTime: 0,
      staleTime: Infinity,
    })),
  });

  async function start({ name }: Environment, index: number): Promise<void> {
    const { data: plan, error } = plans[index] ?? {};
    if (error) return;
    const command: Command = type === "teardown" ? { type, name, request: { digest: plan?.digest } } : { type, name };
    const outcome = await limit(() => offshoot.start(command)).then(() => "started" as const, toOffshootError);
    setOutcomes((before) => new Map(before).set(name, outcome));
  }
  const all = useMutation({ mutationFn: () => Promise.all(environments.map(start)) });

  const started = [...outcomes].filter(([, outcome]) => outcome === "started").map(([name]) => name);
  const withData = plans.filter(({ data }) => data && storedData(data).length > 0).length;
  const planning = plans.some((plan) => plan.isPending) ? "What would go is not known yet." : undefined;
  const what = `${verbs[type]} ${count(environments.length, "environment")}`;
  const close = (): void => onClose(started);

  return (
    <Dialog
      title={all.isIdle ? `${what}?` : what}
      onClose={close}
      footer={
        <>
          {all.isIdle && <Button onClick={close}>Cancel</Button>}
          <Button
            look={all.isSuccess ? "normal" : type === "teardown" ? "danger" : "primary"}
            busy={all.isPending}
            refusal={all.isIdle ? (planning ?? offline) : undefined}
            onClick={all.isIdle ? () => all.mutate() : close}
          >
            {all.isSuccess ? "Done" : what}
          </Button>
        </>
      }
    >
      <p role="status" className="text-muted">
        {!all.isIdle
          ? `Started ${started.length} of ${environments.length}. ${all.isPending ? "Keep this tab open until all have started." : "The list shows how each one goes on."}`
          : type === "teardown"
            ? "Each is deleted with its objects. One that changes after this review is left alone."
            : "Each gets its branch’s newest commit. One that needs consent or has a blocker is left alone."}
      </p>
      {withData > 0 && all.isIdle && (
        <Callout tone="warn">
          <p className="font-medium">Stored data in {count(withData, "environment")} is deleted for good</p>
        </Callout>
      )}
      <div className="card overflow-hidden">
        <ShowMore items={environments} step={100} noun="environment">
          {(shown) => (
            <ul className="divide-y">
              {shown.map(({ name, branch, owner }, index) => {
                const { data, error } = plans[index] ?? {};
                return (
                  <li key={name} className="px-3 py-2 wrap-anywhere">
                    <span className="flex justify-between gap-3 font-medium">
                      {branch ?? name} <span className="font-normal text-muted">{owner}</span>
                    </span>
                    <Remark
                      name={name}
                      type={type}
                      plan={data}
                      outcome={error ? toOffshootError(error) : outcomes.get(name)}
                    />
                  </li>
                );
              })}
            </ul>
          )}
        </ShowMore>
      </div>
    </Dialog>
  );
}
