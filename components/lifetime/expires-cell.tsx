"use client";
import clsx from "clsx";
import { Hand, Pin, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { RelativeTime, useNow } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import { describeHold, standingHold } from "@/lib/model/held";
import { useExpiry } from "./use-lifetime";

export function hasLifetime({ expiresAt, hold, pin }: Environment): boolean {
  return expiresAt !== null || hold !== undefined || pin !== undefined;
}

/** `compact` is for a narrow row, which has no Expires column and says only what calls for attention. */
export function ExpiresCell({ environment, compact }: { environment: Environment; compact?: boolean }): ReactNode {
  const { status, managed, expiresAt, removesAt, pin } = environment;
  const name = qualifiedName(environment);
  const now = useNow();
  const near = useExpiry()?.ending.some((ending) => qualifiedName(ending) === name);
  const hold = standingHold(environment, now);
  const lines = (first: ReactNode, second?: ReactNode, tone?: string): ReactNode => (
    <div
      title={describeHold(environment, now)}
      className={clsx("relative min-w-0", compact && "flex items-center gap-1 text-xs lg:hidden")}
    >
      <div className={clsx("flex h-6 items-center gap-1.5", tone)}>{first}</div>
      {second && <div className="truncate text-xs leading-6 text-muted">{second}</div>}
    </div>
  );

  if (!managed || status === "deleting" || status === "deleted") return null;
  if (hold || pin) {
    const Icon = hold ? Hand : Pin;
    const label = (
      <>
        <Icon /> {hold ? "Held" : "Pinned"}
      </>
    );
    return lines(label, `by ${(hold ?? pin)?.by}`, hold ? "text-busy" : undefined);
  }
  if (expiresAt && (removesAt || Date.parse(expiresAt) <= now)) {
    const label = (
      <>
        <TriangleAlert /> Expired
      </>
    );
    const end = removesAt && (
      <>
        goes <RelativeTime time={removesAt} />
      </>
    );
    return lines(label, end, "text-warn");
  }
  if (!expiresAt) return compact ? null : "Never";
  if (!near) return compact ? null : <RelativeTime time={expiresAt} />;
  const soon = (
    <>
      <TriangleAlert />
      <span className={clsx(!compact && "sr-only")}>Expires</span> <RelativeTime time={expiresAt} />
    </>
  );
  return lines(soon, undefined, "text-warn");
}
