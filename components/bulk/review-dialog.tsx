"use client";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { parseAsString, useQueryStates } from "nuqs";
import { useState, type ReactNode } from "react";
import { ReasonField } from "@/components/actions/reason-field";
import { offshoot } from "@/components/data/client";
import { useOffline } from "@/components/data/live";
import { queries } from "@/components/data/queries";
import { useDialogTarget } from "@/components/data/use-dialog-target";
import { ErrorNotice } from "@/components/problems/error-notice";
import { Button } from "@/components/ui/button";
import { Callout } from "@/components/ui/callout";
import { Dialog } from "@/components/ui/dialog";
import { Segmented } from "@/components/ui/segmented";
import { stampsOf, type BulkType } from "@/lib/model/bulk";
import { bulkWords, describeAction, describeReview } from "@/lib/model/bulk-words";
import { count } from "@/lib/model/text";
import { ProgressBar } from "./progress-bar";
import { ReviewedList } from "./reviewed-list";
import { useReview } from "./use-review";

/** At most this many exceptions are listed first. More would hide what the action does. */
const FEW = 3;

const extensions = [
  { value: "1d", label: "1 day" },
  { value: "3d", label: "3 days" },
  { value: "7d", label: "1 week" },
];

const explanations: Record<BulkType, string> = {
  teardown: "",
  sleep: "Their volumes stay, and opening one wakes it.",
  extend: "",
  redeploy: "Each gets its branch’s newest commit, unless that needs consent.",
  recover: "Each keeps its volumes and passwords. Its history and lifetime start anew, with no hold or pin.",
};

interface Props {
  type: BulkType;
  names: string[];
  onClose: () => void;
  onStarted: () => void;
}

function ReviewDialog({ type, names: selected, onClose, onStarted }: Props): ReactNode {
  // Exactly these are reviewed and acted on, whatever happens to the list behind.
  const [names] = useState(selected);
  const client = useQueryClient();
  const offline = useOffline();
  const [, setAddress] = useQueryStates({ review: parseAsString, bulk: parseAsString });
  const [by, setBy] = useState("1d");
  const [reason, setReason] = useState("");
  const { items, complete, error, retry } = useReview(type, names);
  const start = useMutation({
    mutationFn: () =>
      offshoot.startBulk({
        type,
        items: stampsOf(items),
        reason: reason.trim() || undefined,
        ...(type === "extend" && { by }),
      }),
    onSuccess(action) {
      client.setQueryData(queries.bulkAction(offshoot, action.id).queryKey, action);
      void client.invalidateQueries(queries.bulkActions(offshoot));
      onStarted();
      // It takes the review's place, so that Back does not offer the same again.
      void setAddress({ review: null, bulk: action.id });
    },
  });

  // Shown as they come, the totals and warnings would push down what is being read.
  const reviewed = complete ? items : [];
  const taken = reviewed.filter(({ stamp }) => stamp !== null);
  const left = reviewed.filter(({ stamp }) => stamp === null);
  const withData = taken.filter(({ storedData }) => storedData.length > 0).length;
  const warned = taken.filter(({ warnings }) => warnings.length > 0);
  const fate = `To be ${type === "teardown" ? "deleted" : bulkWords[type].done}`;
  const what = describeAction(type, complete && taken.length > 0 ? taken.length : names.length);
  const refusal = !complete ? "The review is not complete." : taken.length === 0 ? "All would be left alone." : offline;

  return (
    <Dialog
      title={`${what}?`}
      height={names.length > FEW ? "h-112" : "h-112 sm:h-80"}
      onClose={onClose}
      footer={
        <>
          {(type === "teardown" || type === "sleep") && (
            <ReasonField
              value={reason}
              onChange={setReason}
              hint="optional; without one, Activity says why each was stale"
            />
          )}
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look={type === "teardown" ? "danger" : "primary"}
            busy={start.isPending}
            refusal={refusal}
            onClick={() => start.mutate()}
          >
            {what}
          </Button>
        </>
      }
    >
      <p role="status" className="text-muted">
        {!complete
          ? `Reviewed ${items.length.toLocaleString("en")} of ${names.length.toLocaleString("en")}…`
          : taken.length === 0
            ? describeReview(type, items)
            : `${describeReview(type, items)} ${explanations[type]} One that is deployed or held after this review is skipped.`}
      </p>
      {!complete && !error && <ProgressBar label="Review" done={items.length} of={names.length} />}
      {Boolean(error) && <ErrorNotice error={error} retry={retry} />}
      {start.error && <ErrorNotice error={start.error} />}
      {type === "extend" && taken.length > 0 && (
        <Segmented label="By how long" value={by} choices={extensions} onChange={setBy} />
      )}
      {withData > 0 && (
        <Callout tone="warn">
          <p className="font-medium">Stored data in {count(withData, "environment")} is deleted for good</p>
        </Callout>
      )}
      {left.length <= FEW && <ReviewedList title="Left alone" items={left} />}
      <ReviewedList title={`${fate}, with warnings`} items={warned} />
      <ReviewedList title={fate} items={taken.filter(({ warnings }) => warnings.length === 0)} />
      {left.length > FEW && <ReviewedList title="Left alone" items={left} />}
    </Dialog>
  );
}

function Review(props: Props): ReactNode {
  const { names, onClose } = props;
  const [begun, setBegun] = useState(false);
  if (!begun && names.length > 0) setBegun(true);
  if (begun) return <ReviewDialog {...props} />;
  return (
    <Dialog
      title="Nothing is selected"
      onClose={onClose}
      footer={<Button onClick={onClose}>Select environments</Button>}
    >
      <p className="text-muted">
        A review is of what is selected in this tab. Tick some rows, and choose the action again.
      </p>
    </Dialog>
  );
}

/** The address says which action is under review. The names would not fit in it, and come from the tab's selection. */
export function ReviewHost({ types, ...props }: Omit<Props, "type" | "onClose"> & { types: BulkType[] }): ReactNode {
  const [target, review] = useDialogTarget("review");
  const type = types.find((each) => each === target);
  return type && <Review key={type} {...props} type={type} onClose={() => review(null)} />;
}
