"use client";
import type { ReactNode } from "react";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { Button } from "@/components/ui/button";
import { Callout, type CalloutTone } from "@/components/ui/callout";
import { RelativeTime, useNow } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import { ExtendButton } from "./extend-button";
import { useExpiry, useReleaseRefusal } from "./use-lifetime";

function Notice({ tone, action, children }: { tone: CalloutTone; action: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Callout tone={tone}>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="min-w-0 flex-1 basis-64 space-y-0.5 self-start">{children}</div>
        {action}
      </div>
    </Callout>
  );
}

/** The end of the header's line of facts. */
export function LifetimeFact({ environment: { expiresAt, removesAt, pin } }: { environment: Environment }): ReactNode {
  const now = useNow();
  if (pin) return ` · Pinned by ${pin.by}: ${pin.reason}`;
  if (!expiresAt) return null;
  return (
    <>
      {removesAt || Date.parse(expiresAt) <= now ? " · Expired " : " · Expires "}
      <RelativeTime time={expiresAt} />
    </>
  );
}

export function LifetimeNotice({ environment }: { environment: Environment }): ReactNode {
  const { status, removesAt } = environment;
  const name = qualifiedName(environment);
  const refusal = useReleaseRefusal(environment);
  const hold = standingHold(environment, useNow());
  const expiry = useExpiry();
  const [, release] = useDialogTarget("release");
  const endsAt = removesAt ?? expiry?.ending.find((ending) => qualifiedName(ending) === name)?.endsAt;
  const braked = expiry?.brake?.items.find((item) => qualifiedName(item) === name);
  if (status === "deleting") return null;
  const extend = <ExtendButton environment={environment} />;
  return (
    <>
      {hold && (
        <Notice
          tone="busy"
          action={
            <Button refusal={refusal} onClick={() => release(name)}>
              Release…
            </Button>
          }
        >
          <p className="font-medium">
            Held by {hold.by}: {hold.reason}
          </p>
          <p>
            The hold ends <RelativeTime time={hold.until} />. Until then no push, expiry or bulk action touches it.
          </p>
        </Notice>
      )}
      {braked ? (
        <Notice tone="warn" action={null}>
          <p className="font-medium">Its removal waits for an admin</p>
          <p>{braked.reason}, along with unusually many others. Hold it to keep it.</p>
        </Notice>
      ) : (
        endsAt && (
          <Notice tone="warn" action={extend}>
            <p className="font-medium">
              {removesAt ? "It has expired, and is removed with its data " : "It expires "}
              <RelativeTime time={endsAt} />
            </p>
            <p>Extending it, opening it or deploying to it starts its lifetime again.</p>
          </Notice>
        )
      )}
    </>
  );
}
