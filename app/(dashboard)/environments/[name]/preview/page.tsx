import type { ReactNode } from "react";
import { withEnvironment, type Params } from "@/app/(dashboard)/environments/[name]/with-environment";
import { Gone } from "@/components/environment/gone";
import { PreviewScreen } from "@/components/preview/preview-screen";

export default function PreviewPage({ params }: { params: Params }): Promise<ReactNode> {
  return withEnvironment(params, (environment) => {
    const { name, branch, id, labels, ownName, request, status, project, owner, ownerId, ownedByAuthor } = environment;
    return status === "deleted" ? (
      <Gone environment={environment} />
    ) : (
      <PreviewScreen
        environment={{ name, branch, id, labels, ownName, request, project, owner, ownerId, ownedByAuthor }}
      />
    );
  });
}
