import type { ReactNode } from "react";
import { Callout } from "@/components/ui/callout";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { enumerate } from "@/lib/model/text";

/** A parameter that says what a database starts with does nothing for one that has started. */
export function ResetHint({ environment, changed }: { environment: EnvironmentDetail; changed: string[] }): ReactNode {
  const hasVolumes = environment.objects.some(({ kind }) => kind === "PersistentVolumeClaim" || kind === "StatefulSet");
  if (!hasVolumes || changed.length === 0) return null;
  return (
    <Callout tone="busy">
      <p>
        Stored data stays as it is. If {enumerate(changed, 3)} {changed.length > 1 ? "decide" : "decides"} what the data
        starts as, apply this and then choose <span className="font-medium">Reset…</span> to start over with it.
      </p>
    </Callout>
  );
}
