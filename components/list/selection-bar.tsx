"use client";
import { RotateCw, Trash2, X } from "lucide-react";
import { useState, type Dispatch, type ReactNode, type SetStateAction } from "react";
import { BulkDialog, type BulkType } from "@/components/actions/bulk-dialog";
import { useOffline } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import type { Environment } from "@/lib/model/environment";

interface Props {
  /** The selected rows that the filters let through. */
  rows: Environment[];
  onSelect: Dispatch<SetStateAction<ReadonlySet<string>>>;
}

export function SelectionBar({ rows, onSelect }: Props): ReactNode {
  const offline = useOffline();
  const [review, setReview] = useState<{ type: BulkType; environments: Environment[] }>();
  return (
    <>
      {rows.length > 0 && (
        <div
          role="group"
          aria-label="Selection"
          className="floating fixed inset-x-0 bottom-4 z-20 mx-auto flex w-fit items-center gap-1.5 p-1.5 pl-3"
        >
          <span role="status" className="mr-1 font-medium whitespace-nowrap tabular-nums">
            {rows.length} selected
          </span>
          <Button icon={RotateCw} refusal={offline} onClick={() => setReview({ type: "redeploy", environments: rows })}>
            Redeploy
          </Button>
          <Button
            icon={Trash2}
            refusal={offline}
            className="text-bad"
            onClick={() => setReview({ type: "teardown", environments: rows })}
          >
            Tear down
          </Button>
          <Button look="quiet" icon={X} aria-label="Clear the selection" onClick={() => onSelect(new Set())} />
        </div>
      )}
      {review && (
        <BulkDialog
          {...review}
          onClose={(started) => {
            setReview(undefined);
            onSelect((before) => new Set([...before].filter((name) => !started.includes(name))));
          }}
        />
      )}
    </>
  );
}
