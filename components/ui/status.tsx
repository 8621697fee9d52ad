import clsx from "clsx";
import { CircleCheck, CircleOff, CircleX, Hourglass, LoaderCircle, Moon, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "@/lib/model/environment";

interface Look {
  label: string;
  icon: LucideIcon;
  colour: string;
  /** A file of public/icons. */
  tabIcon: string;
}

export const statusLooks: Record<Status, Look> = {
  deploying: { label: "Deploying", icon: LoaderCircle, colour: "text-busy", tabIcon: "busy" },
  waiting: { label: "Waiting", icon: Hourglass, colour: "text-warn", tabIcon: "busy" },
  ready: { label: "Ready", icon: CircleCheck, colour: "text-good", tabIcon: "ready" },
  failed: { label: "Failed", icon: CircleX, colour: "text-bad", tabIcon: "failed" },
  sleeping: { label: "Sleeping", icon: Moon, colour: "text-muted", tabIcon: "idle" },
  deleting: { label: "Deleting", icon: LoaderCircle, colour: "text-muted", tabIcon: "busy" },
  deleted: { label: "Deleted", icon: CircleOff, colour: "text-muted", tabIcon: "idle" },
};

export function StatusIcon({ status, className }: { status: Status; className?: string }): ReactNode {
  const { icon: Icon, colour } = statusLooks[status];
  return <Icon className={clsx(colour, Icon === LoaderCircle && "animate-spin", className)} />;
}

export function StatusLabel({ status }: { status: Status }): ReactNode {
  return (
    <span className={clsx("inline-flex items-center gap-1.5 whitespace-nowrap", status === "failed" && "text-bad")}>
      <StatusIcon status={status} />
      {statusLooks[status].label}
    </span>
  );
}
