"use client";
import type { ReactNode } from "react";
import { conflictWords } from "@/components/problems/conflict-words";
import { Callout } from "@/components/ui/callout";
import { RelativeTime, useNow } from "@/components/ui/time";
import type { Conflict } from "@/lib/model/conflict";
import type { EnvironmentState } from "@/lib/model/environment";
import { standingHold } from "@/lib/model/held";
import { shortCommit } from "@/lib/model/text";

interface Props {
  conflict: Conflict;
  /** As it is after the refusal. */
  environment: EnvironmentState;
  /** The way on. */
  children?: ReactNode;
}

/** Says why the server refused an action: the environment was no longer as its person had seen it. */
export function ConflictNotice({ conflict, environment, children }: Props): ReactNode {
  const { operations, components, revision, deployedAt } = environment;
  // With components, no one commit says what was deployed.
  const { commit, commitMessage } = components ? { commit: null, commitMessage: null } : environment;
  const deploy = operations.find((operation) => operation.revision === revision);
  return (
    <Callout tone="busy" role="alert">
      <p className="font-medium">{conflictWords[conflict]}, so nothing was done.</p>
      {(conflict === "deployed" || conflict === "replaced") && (
        <p>
          {deploy?.actor ?? "Somebody"} deployed {commit ? shortCommit(commit) : `revision ${revision}`}{" "}
          <RelativeTime time={deployedAt} />
          {commitMessage ? `: ${commitMessage}` : "."}
        </p>
      )}
      {children && <p>{children}</p>}
    </Callout>
  );
}

/** Says whom an action would disturb, if the environment is held. */
export function HoldNotice({
  environment,
  children = "It does not stop you, so ask before you go on.",
}: {
  environment: EnvironmentState;
  children?: string;
}): ReactNode {
  const hold = standingHold(environment, useNow());
  if (!hold) return null;
  return (
    <Callout tone="warn">
      <p className="font-medium">
        Held by {hold.by}: {hold.reason}
      </p>
      <p>
        The hold ends <RelativeTime time={hold.until} />. {children}
      </p>
    </Callout>
  );
}
