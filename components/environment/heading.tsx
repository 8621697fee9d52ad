import type { ReactNode } from "react";
import { ClusterLabel, LastKnownTag } from "@/components/clusters/cluster-tag";
import { Breadcrumbs } from "@/components/ui/breadcrumbs";
import { StatusLabel } from "@/components/ui/status";
import type { Environment } from "@/lib/model/environment";
import { shorten } from "@/lib/model/text";

interface Props {
  environment: Environment;
  title: string;
  tag?: ReactNode;
  actions: ReactNode;
  /** The lines under the title. */
  children: ReactNode;
}

/** The top of an environment's page, whoever made it. */
export function Heading({ environment, title, tag, actions, children }: Props): ReactNode {
  const { name, project, status } = environment;
  return (
    <div>
      <Breadcrumbs
        parent={project ? { label: project, href: `/?project=${encodeURIComponent(project)}` } : undefined}
        here={name}
      />
      <div className="flex flex-wrap items-start justify-between gap-x-8 gap-y-1">
        <div className="flex min-w-0 flex-1 basis-96 flex-wrap items-center gap-x-3">
          <h1 title={title} className="min-w-0 text-xl leading-8 font-semibold tracking-tight wrap-anywhere">
            {shorten(title, 48)}
          </h1>
          <span
            role="status"
            aria-label="Status"
            className="my-1 flex h-6 items-center rounded-full border bg-surface pr-2.5 pl-1.5 font-medium"
          >
            <StatusLabel status={status} />
          </span>
          <LastKnownTag environment={environment} />
          {tag}
          <ClusterLabel environment={environment} />
        </div>
        <div className="min-w-0 basis-full space-y-1 lg:order-last">{children}</div>
        <div className="flex max-w-full flex-wrap gap-1.5 max-lg:mt-2 sm:gap-2">{actions}</div>
      </div>
    </div>
  );
}
