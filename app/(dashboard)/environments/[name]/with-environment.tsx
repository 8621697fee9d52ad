import { notFound, redirect } from "next/navigation";
import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { WhichCluster } from "@/components/clusters/which-cluster";
import { environmentAddress } from "@/components/data/addresses";
import { queries } from "@/components/data/queries";
import { LastKnownScreen } from "@/components/environment/last-known-screen";
import { Unavailable } from "@/components/environment/unavailable";
import { UnmanagedGone } from "@/components/environment/unmanaged-gone";
import { qualifiedName, splitQualifiedName } from "@/lib/model/cluster-names";
import type { Environment, EnvironmentDetail } from "@/lib/model/environment";
import { toOffshootError } from "@/lib/model/error";
import { originOf } from "@/lib/model/names";

/** A search also finds the names that contain this one. */
const ROWS_ASKED = 500;

export type Params = Promise<{ name: string }>;

/** The cluster is in `?cluster=`, or follows the name and an @, which Next leaves encoded. */
export async function namedBy(
  params: Params,
  searchParams?: SearchParams,
): Promise<{ name: string; cluster?: string }> {
  const { cluster } = (await searchParams) ?? {};
  const named = splitQualifiedName((await params).name.replace("%40", "@"));
  return typeof cluster === "string" && cluster ? { cluster, ...named } : named;
}

/** Next hides a thrown error's message from the browser, so one that has a cause and a fix is rendered instead. */
export async function withEnvironment(
  { name, cluster }: { name: string; cluster?: string },
  render: (environment: EnvironmentDetail) => ReactNode | Promise<ReactNode>,
  renderLastKnown: (row: Environment) => ReactNode = (row) => <LastKnownScreen environment={row} />,
): Promise<ReactNode> {
  const offshoot = await signedIn();
  const qualified = qualifiedName({ name, cluster });
  const found = await offshoot.status(qualified).catch(toOffshootError);
  if (!(found instanceof Error)) return render(found);
  if (found.code === "ambiguous-name" || found.code === "cluster-unavailable") {
    const { items } = await offshoot.list({ q: name, cluster, sort: "name", limit: ROWS_ASKED });
    const rows = items.filter((row) => row.name === name);
    if (rows.length > 1) return <WhichCluster name={name} clusters={rows.flatMap((row) => row.cluster ?? [])} />;
    if (rows[0]) return renderLastKnown(rows[0]);
  }
  if (found.problems.some(({ code }) => code === "leftover")) redirect(environmentAddress(`leftover_${qualified}`));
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
