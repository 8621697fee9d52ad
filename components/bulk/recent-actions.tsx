"use client";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { offshoot } from "@/components/data/client";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Menu, MenuItem } from "@/components/ui/menu";
import { RelativeTime } from "@/components/ui/time";
import type { BulkSummary } from "@/lib/model/bulk";
import { describeCounts, titleOfAction } from "@/lib/model/bulk-words";

const REFRESH_MS = { running: 2000, idle: 30_000 };

const isRunning = ({ endedAt }: BulkSummary): boolean => endedAt === null;

/** The way back to a bulk action whose tab was closed. */
export function RecentActions(): ReactNode {
  const [, show] = useDialogTarget("bulk");
  const { data } = useQuery({
    ...queries.bulkActions(offshoot),
    refetchInterval: ({ state }) => REFRESH_MS[state.data?.items.some(isRunning) ? "running" : "idle"],
  });
  if (!data?.items.length) return null;
  const running = data.items.find(isRunning);
  return (
    <div className="flex min-w-0 flex-wrap justify-end gap-1 self-center">
      {running && (
        <Button look="quiet" onClick={() => show(running.id)}>
          <LoaderCircle className="animate-spin text-busy" /> {describeCounts(running)}
        </Button>
      )}
      <Menu
        trigger={
          <button type="button" className={buttonStyle("quiet")}>
            Recent actions <ChevronDown />
          </button>
        }
      >
        {data.items.map((action) => (
          <MenuItem
            key={action.id}
            action={{
              label: titleOfAction(action),
              icon: isRunning(action) ? LoaderCircle : action.counts.failed > 0 ? CircleX : CircleCheck,
              run: () => show(action.id),
            }}
          >
            {describeCounts(action)} · {action.actor} · <RelativeTime time={action.startedAt} />
          </MenuItem>
        ))}
      </Menu>
    </div>
  );
}
