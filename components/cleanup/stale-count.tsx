"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { onRow } from "@/components/data/live";
import { queries } from "@/components/data/queries";

/** Time and deleted branches make an environment stale, and no event tells of those. */
const REFRESH_MS = 30_000;
const AFTER_ROW_MS = 2000;

/** The number beside Clean-up. It is on every page, so it also has the queue read again when environments change. */
export function StaleBadge(): ReactNode {
  const client = useQueryClient();
  const { data } = useQuery({ ...queries.staleCount(offshoot), refetchInterval: REFRESH_MS });
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = onRow(() => {
      timer ??= setTimeout(() => {
        timer = undefined;
        const refetchType = document.hidden ? "none" : "active";
        void client.invalidateQueries({ queryKey: ["queue"], refetchType }, { cancelRefetch: false });
      }, AFTER_ROW_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [client]);
  if (!data?.count) return null;
  return (
    <span className="relative ml-1.5 rounded-full bg-wash px-1.5 text-xs leading-5 text-ink tabular-nums">
      <span className="sr-only">, </span>
      {data.count.toLocaleString("en")}
      <span className="sr-only"> stale</span>
    </span>
  );
}
