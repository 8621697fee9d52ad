import type { ReactNode } from "react";
import { RelativeTime } from "@/components/ui/time";
import type { ActivityEntry } from "@/lib/model/activity";

interface Props {
  teardown: Pick<ActivityEntry, "actor" | "time" | "endedAt" | "reason">;
  gone: boolean;
}

export function TornDownBy({ teardown: { actor, time, endedAt, reason }, gone }: Props): ReactNode {
  return (
    <p role="status" className="wrap-anywhere">
      {gone ? "Torn down" : "Started"} by <span className="font-medium text-ink">{actor}</span>{" "}
      <RelativeTime time={endedAt ?? time} />
      {reason ? `: ${reason}` : ", with no reason given."}
    </p>
  );
}
