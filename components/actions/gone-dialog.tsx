"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import { activityAddress, environmentAddress } from "@/components/data/addresses";
import { useFullTitle } from "@/components/environment/environment-name";
import { TornDownBy } from "@/components/environment/torn-down-by";
import { Button } from "@/components/ui/button";
import { buttonStyle } from "@/components/ui/button-style";
import { Dialog } from "@/components/ui/dialog";
import { splitQualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentState } from "@/lib/model/environment";

interface Props {
  name: string;
  /** Absent if nothing is left of it. */
  environment: EnvironmentState | undefined;
  onClose: () => void;
}

/** Takes the place of an action's dialog when there is no environment to act on. */
export function GoneDialog({ name, environment, onClose }: Props): ReactNode {
  const title = useFullTitle()(environment ?? { ...splitQualifiedName(name), branch: null });
  const teardown = environment?.operations.find(({ type }) => type === "teardown");
  const going = environment?.status === "deleting";
  return (
    <Dialog
      title={`${title} is ${going ? "being torn down" : "gone"}`}
      onClose={onClose}
      footer={
        <>
          <Link href={environment ? environmentAddress(name) : activityAddress(name)} className={buttonStyle()}>
            {environment ? "Its page" : "Its activity"}
          </Link>
          <Button look="primary" autoFocus onClick={onClose}>
            OK
          </Button>
        </>
      }
    >
      {teardown && <TornDownBy teardown={{ ...teardown, time: teardown.startedAt }} gone={!going} />}
      <p className="text-muted">
        {environment
          ? "There is nothing left to do here."
          : "No environment has this name now, so there is nothing to do."}
      </p>
    </Dialog>
  );
}
