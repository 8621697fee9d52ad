import type { ReactNode } from "react";
import { withData, type SearchParams } from "@/app/first-paint";
import { signedIn } from "@/app/session";
import { queries } from "@/components/data/queries";
import { LaunchScreen } from "@/components/launch/launch-screen";

export default async function LaunchPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const offshoot = await signedIn();
  const { projects } = await offshoot.overview();
  const { project = projects[0]?.name, branch = "" } = await searchParams;
  return withData(<LaunchScreen />, async (cache) => {
    if (typeof project !== "string" || typeof branch !== "string") return;
    await cache.prefetchQuery(queries.branches(offshoot, project, branch));
  });
}
