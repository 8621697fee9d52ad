import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { WhichCluster } from "@/components/clusters/which-cluster";
import { queries } from "@/components/data/queries";
import { Unavailable } from "@/components/environment/unavailable";
import { UnmanagedGone } from "@/components/environment/unmanaged-gone";
import { qualifiedName } from "@/lib/model/cluster-names";
import type { EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";

export type Params = Promise<{ name: string }>;

export async function namedBy(params: Params, searchParams: SearchParams): Promise<{ name: string; cluster?: string }> {
  const { cluster } = await searchParams;
  return { name: (await params).name, cluster: typeof cluster === "string" && cluster ? cluster : undefined };
}

/** Next hides a thrown error's message from the browser, so one that has a cause and a fix is rendered instead. */
export async function withEnvironment(
  { name, cluster }: { name: string; cluster?: string },
  render: (environment: EnvironmentDetail) => ReactNode | Promise<ReactNode>,
): Promise<ReactNode> {
  const offshoot = await signedIn();
  const qualified = qualifiedName({ name, cluster });
  const found = await offshoot.status(qualified).catch(toOffshootError);
  if (!(found instanceof Error)) return render(found);
  if (found.code === "ambiguous-name") {
    const { items } = await offshoot.list({ q: name, sort: "name" });
    return <WhichCluster name={name} clusters={items.flatMap((row) => (row.name === name ? (row.cluster ?? []) : []))} />;
  }
  if (found.class === "not-found" && originOf(name) !== "managed") {
    const [teardown] = (await offshoot.activity({ environment: name, cluster, action: "teardown", limit: 1 })).items;
    if (teardown) {
      const { project, branch } = teardown;
      return withData(<UnmanagedGone environment={{ name, cluster, project, branch }} />, async (cache) =>
        cache.setQueryData(queries.lastTeardown(offshoot, qualified).queryKey, teardown),
      );
    }
  }
  if (found.class === "not-found" || found.class === "invalid") notFound();
  return <Unavailable name={name} message={found.message} fix={found.fix} />;
}
