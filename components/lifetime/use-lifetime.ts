import { useMutation, useQuery, useQueryClient, type UseMutationResult } from "@tanstack/react-query";
import { CalendarPlus, Hand, History, LockOpen, PinOff } from "lucide-react";
import { useRouter } from "next/navigation";
import { useRefusal } from "@/components/access/use-rights";
import { activityAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import type { MenuAction } from "@/components/ui/menu";
import { useNow } from "@/components/ui/time";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";
import type { ExpiryOverview } from "@/lib/model/expiry";
import { standingHold } from "@/lib/model/held";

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

export function useReleaseRefusal(environment: Environment | undefined): string | undefined {
  return useRefusal(environment?.hold?.by === useOverview().actor ? "keep" : "release", environment);
}

export function useLifetimeActions(environment: Environment | undefined): MenuAction[] {
  const router = useRouter();
  const noKeeping = useRefusal("keep", environment);
  const noRelease = useReleaseRefusal(environment);
  const noUnpin = useRefusal("pin", environment);
  const now = useNow();
  const [, extend] = useDialogTarget("extend");
  const [, hold] = useDialogTarget("hold");
  const [, release] = useDialogTarget("release");
  const [, unpin] = useDialogTarget("unpin");
  if (!environment?.managed) return [];

  const { status, expiresAt, pin } = environment;
  const name = qualifiedName(environment);
  const leaving = status === "deleting" ? "It is being torn down." : undefined;
  const refusal = leaving ?? noKeeping;
  const expires = expiresAt !== null && !pin;
  return [
    ...(expires ? [{ label: "Extend…", icon: CalendarPlus, refusal, run: () => extend(name) }] : []),
    standingHold(environment, now)
      ? { label: "Release…", icon: LockOpen, refusal: leaving ?? noRelease, run: () => release(name) }
      : { label: "Hold…", icon: Hand, refusal, run: () => hold(name) },
    ...(pin ? [{ label: "Unpin…", icon: PinOff, refusal: leaving ?? noUnpin, run: () => unpin(name) }] : []),
    { label: "Activity", icon: History, run: () => router.push(activityAddress(name)) },
  ];
}
