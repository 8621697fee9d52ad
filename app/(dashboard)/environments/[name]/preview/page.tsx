import type { ReactNode } from "react";
import { namedBy, withEnvironment, type Params } from "@/app/(dashboard)/environments/[name]/with-environment";
import type { SearchParams } from "@/app/first-paint";
import { Gone } from "@/components/environment/gone";
import { PreviewScreen } from "@/components/preview/preview-screen";

export default async function PreviewPage({
  params,
  searchParams,
}: {
  params: Params;
  searchParams: SearchParams;
}): Promise<ReactNode> {
  return withEnvironment(await namedBy(params, searchParams), (environment) => {
    const { name, branch, id, labels, ownName, request, status, project, owner, ownerId, ownedByAuthor } = environment;
    return status === "deleted" ? (
      <Gone environment={environment} />
    ) : (
      <PreviewScreen
        environment={{
          name,
          cluster: environment.cluster,
          branch,
          id,
          labels,
          ownName,
          request,
          project,
          owner,
          ownerId,
          ownedByAuthor,
        }}
      />
    );
  });
}
