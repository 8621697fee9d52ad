"use client";
import clsx from "clsx";
import { ArchiveRestore, CalendarPlus, Moon, RotateCw, Trash2, X } from "lucide-react";
import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import { useOffline, useOverview } from "@/components/data/live";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { loadChunk } from "@/components/shell/load-chunk";
import { Button } from "@/components/ui/button";
import { bulkPermission, whyNowhere } from "@/lib/model/access";
import type { BulkType } from "@/lib/model/bulk";
import { splitQualifiedName } from "@/lib/model/cluster-names";
import { originOf } from "@/lib/model/names";

export const ReviewHost = dynamic(
  () => loadChunk(() => import("./review-dialog")).then((loaded) => loaded.ReviewHost),
  {
    ssr: false,
  },
);

const looks = {
  recover: { label: "Recover", icon: ArchiveRestore },
  redeploy: { label: "Redeploy", icon: RotateCw },
  sleep: { label: "Sleep", icon: Moon },
  extend: { label: "Extend", icon: CalendarPlus },
  teardown: { label: "Tear down", icon: Trash2 },
};

interface Props {
  names: string[];
  types: BulkType[];
  remark?: string | undefined;
  onClear: () => void;
}

export function SelectionBar({ names, types, remark, onClear }: Props): ReactNode {
  const { rights } = useOverview();
  const selected = names.map(splitQualifiedName);
  // With several clusters, the review leaves alone what is in one that cannot be reached.
  const inOne = selected.every(({ cluster }) => cluster === selected[0]?.cluster) ? selected[0] : undefined;
  const [away, offline] = [useOffline(inOne), useOffline()];
  const [, review] = useDialogTarget("review");
  const managed = selected.find(({ name }) => originOf(name) === "managed")?.name;
  const hasLeftover = selected.some(({ name }) => originOf(name) === "leftover");
  const offered = types.filter((type) => type !== "recover" || hasLeftover);

  // The review says which of them the caller may not touch.
  function refusalOf(type: BulkType): string | undefined {
    if (!managed && type !== "teardown" && type !== "recover")
      return `Offshoot manages none of these, and can only ${hasLeftover ? "recover them or " : ""}tear them down.`;
    return whyNowhere(rights, bulkPermission(type, managed ?? selected[0]?.name ?? "")) ?? away ?? offline;
  }

  return (
    <>
      {names.length > 0 && (
        <div
          role="group"
          aria-label="Selection"
          className="floating fixed inset-x-3 bottom-4 z-20 mx-auto flex w-fit flex-wrap items-center gap-1.5 p-1.5"
        >
          <span role="status" className="mx-1.5 font-medium whitespace-nowrap tabular-nums max-sm:flex-1">
            {names.length.toLocaleString("en")} selected
            {remark && <span className="font-normal text-muted">, {remark}</span>}
          </span>
          <div className="flex flex-wrap gap-1.5 *:grow max-sm:order-last max-sm:w-full">
            {offered.map((type) => (
              <Button
                key={type}
                icon={looks[type].icon}
                refusal={refusalOf(type)}
                className={clsx("max-sm:[&>svg]:hidden", type === "teardown" && "text-bad")}
                data-command={`${looks[type].label} ${names.length.toLocaleString("en")} selected…`}
                onClick={() => review(type)}
              >
                {looks[type].label}
              </Button>
            ))}
          </div>
          <Button look="quiet" icon={X} aria-label="Clear the selection" onClick={onClear} />
        </div>
      )}
      <ReviewHost types={types} names={names} onStarted={onClear} />
    </>
  );
}
