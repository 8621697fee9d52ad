"use client";
import { useState, type ReactNode } from "react";
import { toast } from "sonner";
import { useRefusal } from "@/components/access/use-rights";
import { offshoot } from "@/components/data/client";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { EnvironmentName, useFullTitle } from "@/components/environment/environment-name";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { ShowMore } from "@/components/ui/show-more";
import type { Brake } from "@/lib/model/brake";
import { qualifiedName } from "@/lib/model/cluster-names";
import { toOffshootError } from "@/lib/model/error";
import { EXPIRED } from "@/lib/model/expiry";
import { count, enumerate } from "@/lib/model/text";
import { ExtendButton } from "./extend-button";
import { useExpiry, useLifetimeChange } from "./use-lifetime";

/** Goes on past a failure, and then throws the first. */
async function extendAll(names: string[]): Promise<void> {
  const failures: unknown[] = [];
  for (const name of names) await offshoot.extend(name).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
  toast.success(`Extended ${count(names.length, "environment")}`);
}

/** What joins the brake while it is open is pointed out, and has to be acknowledged before anything is approved. */
function BrakeDialog({ brake, onClose }: { brake: Brake; onClose: () => void }): ReactNode {
  const noExtending = useRefusal("keep");
  const noApproval = useRefusal("approveBrake", { project: null });
  const fullTitle = useFullTitle();
  const { items, causes, digest } = brake;
  const [reviewed, setReviewed] = useState(items);
  const joined = items.filter((item) => !reviewed.some((seen) => qualifiedName(seen) === qualifiedName(item)));
  const expired = items.filter(({ reason }) => reason === EXPIRED).map(qualifiedName);
  const extend = useLifetimeChange(() => extendAll(expired));
  const approve = useLifetimeChange(async () => {
    await offshoot.approveBrake(digest);
    toast.success(`Approved the removal of ${count(items.length, "environment")}`);
  });
  const stale = approve.error && toOffshootError(approve.error).code === "stale-brake";
  const error = extend.error ?? (stale ? undefined : approve.error);

  return (
    <Dialog
      title={`Remove ${count(items.length, "environment")}?`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Not now</Button>
          {expired.length > 0 && (
            <Button
              busy={extend.isPending}
              refusal={noExtending}
              onClick={() => extend.mutate(undefined, { onSuccess: onClose })}
            >
              Extend {expired.length === items.length ? "all" : `the ${expired.length} expired`}
            </Button>
          )}
          <Button
            look="danger"
            busy={approve.isPending}
            refusal={noApproval ?? (joined.length > 0 ? "More have joined the list." : undefined)}
            onClick={() => approve.mutate(undefined, { onSuccess: onClose })}
          >
            Remove {items.length === 1 ? "it" : `these ${items.length}`}
          </Button>
        </>
      }
    >
      <p className="wrap-anywhere">{causes.join(" ")}</p>
      <p className="text-muted">
        Check that this is meant, and not a wrong clock or a fault at the Git host. One that is deployed, extended or
        held before its turn stays. Expired ones with volumes still get their last sleep.
      </p>
      {(stale || joined.length > 0) && (
        <Callout tone="busy" role="alert">
          <p>The list changed while you were looking, and nothing was approved.</p>
          {joined.length > 0 && (
            <Button onClick={() => setReviewed(items)}>Include {enumerate(joined.map(fullTitle), 2)}</Button>
          )}
        </Callout>
      )}
      {error && <ErrorNotice error={error} />}
      <div className="card overflow-hidden">
        <ShowMore items={items} step={50} noun="environment">
          {(shown) => (
            <ul aria-label="Stopped removals" className="divide-y">
              {shown.map((item) => (
                <li key={qualifiedName(item)} className="flex min-h-11 items-center gap-3 px-3 py-1">
                  <div className="min-w-0 flex-1">
                    <EnvironmentName environment={item} className="font-medium" />
                    <p className="truncate text-xs text-muted">
                      {[item.owner, item.reason].filter(Boolean).join(" · ")}
                    </p>
                  </div>
                  {item.reason === EXPIRED && <ExtendButton environment={item} look="quiet" />}
                </li>
              ))}
            </ul>
          )}
        </ShowMore>
      </div>
    </Dialog>
  );
}

export function BrakeHost(): ReactNode {
  const brake = useExpiry()?.brake;
  const [reviewing, review] = useDialogTarget("brake");
  return brake && reviewing && <BrakeDialog brake={brake} onClose={() => review(null)} />;
}
