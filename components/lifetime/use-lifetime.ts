import { useMutation, useQuery, useQueryClient, type UseMutationResult } from "@tanstack/react-query";
import { CalendarPlus, Hand, History, LockOpen, PinOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { useQueryState } from "nuqs";
import { activityAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import type { MenuAction } from "@/components/ui/menu";
import { useNow } from "@/components/ui/time";
import type { Environment } from "@/lib/model/environment";
import type { ExpiryOverview } from "@/lib/model/expiry";
import { standingHold } from "@/lib/model/hold";

export type LifetimeDialog = "extend" | "hold" | "release" | "unpin" | "brake";

/** What a dialog is open for. It is in the address, so Back closes the dialog. */
export function useDialogTarget(dialog: LifetimeDialog): [string | null, (target: string | null) => void] {
  const [target, setTarget] = useQueryState(dialog);
  return [target, (next) => void setTarget(next, { history: next ? "push" : "replace" })];
}

/** The banners, which are on every page, keep it current for all. */
export function useExpiry(refetchInterval?: number): ExpiryOverview | undefined {
  return useQuery({ ...queries.expiry(offshoot), refetchInterval }).data;
}

/** Rows follow the stream. The banners are asked for again here. */
export function useLifetimeChange<Input, Output>(
  change: (input: Input) => Promise<Output>,
): UseMutationResult<Output, Error, Input> {
  const client = useQueryClient();
  const onSettled = (): void => void client.invalidateQueries(queries.expiry(offshoot));
  return useMutation({ mutationFn: change, onSettled });
}

export function useLifetimeActions(environment: Environment | undefined): MenuAction[] {
  const router = useRouter();
  const offline = useOffline();
  const now = useNow();
  const [, extend] = useDialogTarget("extend");
  const [, hold] = useDialogTarget("hold");
  const [, release] = useDialogTarget("release");
  const [, unpin] = useDialogTarget("unpin");
  if (!environment?.managed) return [];

  const { name, status, expiresAt, pin } = environment;
  const refusal = status === "deleting" ? "It is being torn down." : offline;
  const expires = expiresAt !== null && !pin;
  return [
    ...(expires ? [{ label: "Extend…", icon: CalendarPlus, refusal, run: () => extend(name) }] : []),
    standingHold(environment, now)
      ? { label: "Release…", icon: LockOpen, refusal, run: () => release(name) }
      : { label: "Hold…", icon: Hand, refusal, run: () => hold(name) },
    ...(pin ? [{ label: "Unpin…", icon: PinOff, refusal, run: () => unpin(name) }] : []),
    { label: "Activity", icon: History, run: () => router.push(activityAddress(name)) },
  ];
}
