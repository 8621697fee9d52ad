"use client";
import { useRouter } from "next/navigation";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { toast } from "sonner";
import { environmentAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { onRow } from "@/components/data/live";
import { useFullTitle } from "@/components/environment/environment-name";
import { Checkbox } from "@/components/ui/checkbox";
import { useEarlyInput } from "@/components/ui/field";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { Environment } from "@/lib/model/environment";

/** Kept for the tab, so that it outlasts a reload and no other tab repeats the notification. */
const storageKey = (name: string): string => `offshoot-notify-${name}`;

let announce: ((row: Environment) => void) | undefined;

export function notifyWhenEnded(name: string): void {
  sessionStorage.setItem(storageKey(name), "true");
  // It may have ended before the launch was answered. If this fails, the stream still tells.
  offshoot.status(name).then(announce, () => undefined);
}

export function LaunchNotifications(): ReactNode {
  const router = useRouter();
  const fullTitle = useEffectEvent(useFullTitle());
  useEffect(() => {
    announce = (environment) => {
      const { status, cause, url } = environment;
      const name = qualifiedName(environment);
      if (
        (status !== "ready" && status !== "failed") ||
        !("Notification" in window) ||
        Notification.permission !== "granted"
      )
        return;
      if (!sessionStorage.getItem(storageKey(name))) return;
      sessionStorage.removeItem(storageKey(name));
      const title = `${fullTitle(environment)} ${status === "ready" ? "is ready" : "failed"}`;
      try {
        new Notification(title, { body: cause ?? url ?? "", icon: `/icons/${status}.svg`, tag: name }).onclick = () => {
          focus();
          router.push(environmentAddress(name));
        };
      } catch {
        // Phones allow notifications only from a service worker.
        toast(title, { description: cause, duration: Infinity });
      }
    };
    return onRow(announce);
  }, [router]);
  return null;
}

export function NotifyChoice({
  checked,
  onChange,
}: {
  checked: boolean;
  onChange: (checked: boolean) => void;
}): ReactNode {
  const [refused, setRefused] = useState(false);
  async function choose(wanted: boolean): Promise<void> {
    onChange(wanted);
    if (!wanted) return;
    const allowed = "Notification" in window && (await Notification.requestPermission()) === "granted";
    setRefused(!allowed);
    if (!allowed) onChange(false);
  }
  const early = useEarlyInput<HTMLInputElement>(checked, ({ target }) => void choose(target.checked));
  return (
    <div>
      <label className="-ml-1 flex cursor-pointer items-center gap-1.5">
        <Checkbox ref={early} checked={checked} onChange={({ target }) => void choose(target.checked)} />
        Notify me when it is ready or fails
      </label>
      {refused && (
        <p role="alert" className="text-xs text-warn">
          The browser blocks notifications. Allow them in this site’s settings.
        </p>
      )}
    </div>
  );
}
