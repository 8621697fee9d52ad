"use client";
import { useQuery } from "@tanstack/react-query";
import { CircleOff } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { activityAddress, launchAddress } from "@/components/data/addresses";
import { offshoot } from "@/components/data/client";
import { useOverview } from "@/components/data/live";
import { labelChanges } from "@/components/launch/label-fields";
import { LaunchLink } from "@/components/launch/launch-link";
import { writePairs } from "@/components/preview/request";
import { buttonStyle } from "@/components/ui/button-style";
import { Empty } from "@/components/ui/empty";
import { Prose } from "@/components/ui/prose";
import { qualifiedName } from "@/lib/model/cluster-names";
import { setComponents } from "@/lib/model/component-words";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { HIDDEN } from "@/lib/model/plan";
import type { ProjectInfo } from "@/lib/model/project";
import { enumerate } from "@/lib/model/text";
import { useFullTitle } from "./environment-name";
import { TornDownBy } from "./torn-down-by";

/** The launch form, filled in as this environment was. */
function relaunchAddress(environment: EnvironmentDetail, project: ProjectInfo): string {
  const { name, branch, ownName, parameters, secrets, labels, ttl } = environment;
  return launchAddress({
    project: project.name,
    branch,
    name: ownName ? name : null,
    cluster: environment.cluster,
    ttl: ttl === project.ttl ? null : ttl,
    set: writePairs(Object.fromEntries(Object.entries(parameters).filter(([, value]) => value !== HIDDEN))),
    label: writePairs(labelChanges(project.labels, labels)),
    component: writePairs(setComponents(environment)),
    secret: secrets,
  });
}

export function Gone({ environment }: { environment: EnvironmentDetail }): ReactNode {
  const { id, branch, status, operations } = environment;
  const name = qualifiedName(environment);
  const project = useOverview().projects.find((each) => each.name === environment.project);
  const fullTitle = useFullTitle();
  const gone = status === "deleted";
  // A page that was open during the teardown has yet to learn what is left for a new launch.
  const { data: last = environment, isLoading } = useQuery({
    queryKey: ["tombstone", name, id],
    queryFn: () => offshoot.status(name),
    enabled: gone && environment.branchDeleted === undefined,
  });
  const { branchDeleted, secrets = [] } = last;
  const teardown = operations.find(({ type }) => type === "teardown");
  const launchable = project && branch !== null && !branchDeleted && !isLoading;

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
            <LaunchLink href={relaunchAddress(last, project)} project={project.name} look="primary">
              Launch it again
            </LaunchLink>
          )}
        </>
      }
    >
      {teardown && <TornDownBy teardown={{ ...teardown, time: teardown.startedAt }} gone={gone} />}
      {environment.project === null || branch === null ? (
        <p>
          <Prose>{`Its manifests were uploaded. To bring it back, run \`offshoot deploy ${environment.name} -f PATH\`.`}</Prose>
        </p>
      ) : !project ? (
        <p>Its project, {environment.project}, is no longer set up, so it cannot be launched again.</p>
      ) : branchDeleted ? (
        <p>Its branch has been deleted, so it cannot be launched again.</p>
      ) : (
        launchable &&
        secrets.length > 0 && <p>Secret values are not kept, so a new launch needs {enumerate(secrets)} again.</p>
      )}
    </Empty>
  );
}
