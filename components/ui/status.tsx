import clsx from "clsx";
import { CircleCheck, CircleOff, CircleX, Hourglass, LoaderCircle, Moon, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "@/lib/model/environment";
import { capitalise } from "@/lib/model/text";

interface Look {
  icon: LucideIcon;
  colour: string;
  /** A file of public/icons. */
  tabIcon: string;
}

export const statusLooks: Record<Status, Look> = {
  deploying: { icon: LoaderCircle, colour: "text-busy", tabIcon: "busy" },
  waiting: { icon: Hourglass, colour: "text-warn", tabIcon: "busy" },
  ready: { icon: CircleCheck, colour: "text-good", tabIcon: "ready" },
  failed: { icon: CircleX, colour: "text-bad", tabIcon: "failed" },
  sleeping: { icon: Moon, colour: "text-muted", tabIcon: "idle" },
  deleting: { icon: LoaderCircle, colour: "text-muted", tabIcon: "busy" },
  deleted: { icon: CircleOff, colour: "text-muted", tabIcon: "idle" },
};

export function StatusIcon({ status, className }: { status: Status; className?: string }): ReactNode {
  const { icon: Icon, colour } = statusLooks[status];
  return <Icon className={clsx(colour, Icon === LoaderCircle && "animate-spin", className)} />;
}

export function StatusLabel({ status }: { status: Status }): ReactNode {
  return (
    <span className={clsx("inline-flex items-center gap-1.5 whitespace-nowrap", status === "failed" && "text-bad")}>
      <StatusIcon status={status} />
      {capitalise(status)}
    </span>
  );
}
