"use client";
import { CircleOff } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { activityAddress, launchAddress } from "@/components/data/addresses";
import { LaunchLink } from "@/components/launch/launch-link";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { Prose } from "@/components/ui/prose";
import { RelativeTime } from "@/components/ui/time";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { HIDDEN } from "@/lib/model/plan";
import { useFullTitle } from "./environment-name";

export function Gone({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { name, project, branch, ownName, status, operations, parameters } = environment;
  const teardown = operations.find(({ type }) => type === "teardown");
  const launchable = project !== null && branch !== null;
  const set = Object.entries(parameters).flatMap(([key, value]) => (value === HIDDEN ? [] : `${key}=${value}`));
  const gone = status === "deleted";
  const fullTitle = useFullTitle();

  return (
    <Empty
      whole
      icon={CircleOff}
      title={`${fullTitle(environment)} is ${gone ? "gone" : "being torn down"}`}
      actions={
        <>
          <Link href="/" className={buttonStyle()}>
            All environments
          </Link>
          <Link href={activityAddress(name)} className={buttonStyle()}>
            Its activity
          </Link>
          {launchable && (
            <LaunchLink
              href={launchAddress({ project, branch, name: ownName ? name : null, set })}
              project={project}
              look="primary"
            >
              Launch it again
            </LaunchLink>
          )}
        </>
      }
    >
      {teardown && (
        <p role="status">
          {gone ? "Torn down" : "Started"} by <span className="font-medium text-ink">{teardown.actor}</span>{" "}
          <RelativeTime time={teardown.endedAt ?? teardown.startedAt} />
          {teardown.reason ? `: ${teardown.reason}` : ", with no reason given."}
        </p>
      )}
      {!launchable && (
        <p>
          <Prose>{`Its manifests were uploaded. To bring it back, run \`offshoot deploy ${name} -f PATH\`.`}</Prose>
        </p>
      )}
    </Empty>
  );
}
